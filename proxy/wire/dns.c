#include "proxy/wire/dns.h"

#include <string.h>

enum {
	FLAG_RESPONSE = 0x8000,
	FLAG_OPCODE = 0x7800,
	FLAG_AUTHORITATIVE = 0x0400,
	FLAG_RECURSION_DESIRED = 0x0100,
	FLAG_RECURSION_AVAILABLE = 0x0080,
	CLASS_INTERNET = 1,
	LABEL_MAX = 63,
	POINTER_TO_QUESTION = 0xc00c,
	TTL_SECONDS = 60,
};

static bool
take_name(struct span *in, struct dns_query *query)
{
	for (struct span label; take_sized(in, 1, &label);) {
		if (label.len == 0)
			return true;
		if (label.len > LABEL_MAX || span_contains(label, SPAN(".")) ||
		    query->name_len + 1 + label.len > sizeof(query->name) - 1)
			return false;
		if (query->name_len > 0)
			query->name[query->name_len++] = '.';
		memcpy(query->name + query->name_len, label.data, label.len);
		query->name_len += (uint8_t)label.len;
	}
	return false;
}

bool
dns_parse_query(struct span packet, struct dns_query *query)
{
	uint16_t question_count, class = 0;

	*query = (struct dns_query){ 0 };
	if (!take_u16(&packet, &query->id) || !take_u16(&packet, &query->flags) ||
	    !take_u16(&packet, &question_count) || !take_skip(&packet, 3 * sizeof(uint16_t)) ||
	    (query->flags & FLAG_RESPONSE) != 0)
		return false;

	struct span rest = packet;
	if (question_count != 1 || !take_name(&rest, query) || !take_u16(&rest, &query->type) ||
	    !take_u16(&rest, &class))
		query->error = DNS_FORMAT_ERROR;
	else
		take_span(&packet, packet.len - rest.len, &query->question);
	if (query->error == DNS_NO_ERROR &&
	    ((query->flags & FLAG_OPCODE) != 0 || class != CLASS_INTERNET))
		query->error = DNS_NOT_IMPLEMENTED;
	return true;
}

static void
add_record(struct buffer *out, const struct address *address)
{
	const struct span data = address_wire_bytes(address);

	buffer_add_u16(out, POINTER_TO_QUESTION);
	buffer_add_u16(out, address_is_ipv4(address) ? DNS_A : DNS_AAAA);
	buffer_add_u16(out, CLASS_INTERNET);
	buffer_add_u16(out, 0);
	buffer_add_u16(out, TTL_SECONDS);
	buffer_add_u16(out, (uint16_t)data.len);
	buffer_add(out, data);
}

void
dns_add_answer(struct buffer *out, const struct dns_query *query, enum dns_status status,
    const struct address *address)
{
	buffer_add_u16(out, query->id);
	buffer_add_u16(out,
	    (uint16_t)(FLAG_RESPONSE | FLAG_AUTHORITATIVE | FLAG_RECURSION_AVAILABLE | status |
		(query->flags & (FLAG_OPCODE | FLAG_RECURSION_DESIRED))));
	buffer_add_u16(out, query->question.len > 0);
	buffer_add_u16(out, address != NULL);
	buffer_add_u16(out, 0);
	buffer_add_u16(out, 0);
	buffer_add(out, query->question);
	if (address != NULL)
		add_record(out, address);
}
