"""The messages that the browser sends, and the replies that it receives.

A message's action name is its class name in snake case: `DrawRegion` is `draw_region`. A control
outside a form sends its content as `value`, and a file input sends its upload's `ticket`.
The parameters `chart` and `region` are ids.
`tests/drawtool/views/test_protocol.py` checks this package against the templates and JavaScript.
"""
