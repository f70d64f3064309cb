#include "certs/pem.h"

#include <fcntl.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/report.h"

enum {
	MAX_FILE_BYTES = 16 << 20,
};

static BIO *
read_file(const char *what, const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	BIO *copy = must_have(BIO_new(BIO_s_mem()));
	struct buffer text = { 0 };

	if (fd < 0 || !buffer_read_all(&text, fd, MAX_FILE_BYTES))
		fatal("%s: cannot read %s: %m", what, path);
	close(fd);
	if (text.len > 0 && BIO_write(copy, text.data, (int)text.len) <= 0)
		fatal("out of memory");
	BIO_set_mem_eof_return(copy, 0);
	buffer_free(&text);
	return copy;
}

static int
refuse_passphrase(char *passphrase, int size, int is_writing, void *was_asked)
{
	(void)is_writing;
	OPENSSL_cleanse(passphrase, (size_t)size);
	*(bool *)was_asked = true;
	return -1;
}

void
pem_read_certificates(const char *what, const char *path, certificate_list *list)
{
	BIO *file = read_file(what, path);
	const int earlier = sk_X509_num(list);
	bool is_encrypted = false;

	ERR_clear_error();
	for (X509 *next;
	     (next = PEM_read_bio_X509_AUX(file, NULL, refuse_passphrase, &is_encrypted)) != NULL;)
		if (sk_X509_push(list, next) <= 0)
			fatal("out of memory");
	if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
		fatal("%s: certificate %d in %s is damaged", what, sk_X509_num(list) - earlier + 1,
		    path);
	if (sk_X509_num(list) == earlier)
		fatal("%s: %s holds no certificate in PEM form", what, path);
	ERR_clear_error();
	BIO_free(file);
}

EVP_PKEY *
pem_read_key(const char *what, const char *path)
{
	BIO *file = read_file(what, path);
	bool is_encrypted = false;
	EVP_PKEY *key = PEM_read_bio_PrivateKey(file, NULL, refuse_passphrase, &is_encrypted);

	if (key == NULL && is_encrypted)
		fatal("%s: %s is encrypted; write a copy without a passphrase with `openssl pkey`",
		    what, path);
	if (key == NULL)
		fatal("%s: %s holds no private key in PEM form", what, path);
	BIO_free(file);
	return key;
}

/* Takes the BIO. */
static void
add_written(struct buffer *text, BIO *written, bool is_whole)
{
	char *data = NULL;
	const long len = BIO_get_mem_data(written, &data);

	buffer_add_bytes(text, data, (size_t)len);
	if (!is_whole || text->failed)
		fatal("out of memory");
	BIO_free(written);
}

void
pem_add_certificates(struct buffer *text, const certificate_list *list)
{
	for (int i = 0; i < sk_X509_num(list); i++) {
		BIO *out = must_have(BIO_new(BIO_s_mem()));
		add_written(text, out, PEM_write_bio_X509(out, sk_X509_value(list, i)));
	}
}

void
pem_add_key(struct buffer *text, const EVP_PKEY *key)
{
	BIO *out = must_have(BIO_new(BIO_s_mem()));

	add_written(text, out, PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL));
}
