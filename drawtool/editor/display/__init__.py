"""Plot and table data for the page, independent of Bokeh."""
