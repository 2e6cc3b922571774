class ServerError(Exception):
    """The server cannot start with the given settings. The message names the cause and the fix."""
