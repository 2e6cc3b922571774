"""Hosts a Bokeh app: address, token, Host check, uploads and downloads, start and stop."""
