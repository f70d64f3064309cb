/* The parsers in this folder take bytes and return values. None does any I/O. */
#pragma once

enum parse {
	PARSE_DONE,
	PARSE_MORE, /* nothing was taken; call again with more bytes */
	PARSE_BAD,
};
