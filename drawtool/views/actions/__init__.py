"""The handlers of the editor page's messages. Each module has its own `handlers` registry."""
