"""The browser user interface: Bokeh plots, HTML panels and the JavaScript for gestures."""
