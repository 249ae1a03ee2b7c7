"""What one request may ask of the server."""

BODY_BYTES = 4 * 2**20
HEADER_BYTES = 64 * 2**10
REQUEST_SECONDS = 30  # for a client to send a request, and again to take the answer

POST_CHARACTERS = 40_000
BATCH_POSTS = 10_000
EXPLAINED_CHARACTERS = 500_000  # in one batch, as an explanation is many times its post's size

# Those of Perspective's interface.
COMMENT_BYTES = 20_480
BATCH_CALLS = 1_000
