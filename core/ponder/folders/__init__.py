"""Which of a folder's files are indexed. The command, the client and the page all go by this."""
