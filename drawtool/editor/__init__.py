"""The editor's model: edits, undo, autosave, live scores and suggestions, without Bokeh."""
