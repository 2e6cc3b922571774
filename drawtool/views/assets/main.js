// Starts the page. Python renders every panel; the browser relays gestures and shows the answer.
import {Link} from "./link.js"
import {listen, notify, receiveFiles, restoreFields, showPanels} from "./panels.js"
import {listenForKeys} from "./shortcuts.js"
import {Surfaces} from "./surfaces.js"
import * as ticking from "./ticks.js"

window.ticking = ticking // for the tickers and formatters in plots.py

const link = await Link.open()
const surfaces = new Surfaces(link)
link.onMessage = (message) => {
  if (message.panels) showPanels(message.panels)
  if (message.state) surfaces.update(message.state)
  if (message.tip) surfaces.tip.show(message.tip)
  if (message.notice) notify(message.notice.text, message.notice.error)
  if (message.notice?.error) restoreFields()
  if (message.reload) location.reload()
  receiveFiles(message)
}
listen(link)
listenForKeys(link, surfaces)
link.start()
