// Brings an element in line with new HTML in place, so that focus, scrolling, open menus,
// half-typed text and a click in progress all survive an update.

export function morph(element, html) {
  const template = document.createElement("template")
  template.innerHTML = html
  morphChildren(element, template.content)
}

function morphChildren(parent, wanted) {
  const withId = new Map([...parent.children].filter((old) => old.id).map((old) => [old.id, old]))
  const wantedIds = new Set([...wanted.children].map((child) => child.id))
  for (const [id, old] of withId) if (!wantedIds.has(id)) old.remove()
  let next = parent.firstChild
  for (const child of [...wanted.childNodes]) {
    const alike = next && !next.id && next.nodeName == child.nodeName ? next : null
    const old = child.id ? withId.get(child.id) : alike
    if (old?.id) {
      // Drop what lies between, since moving an element would take its focus away.
      while (next && next != old && !next.id) next = removeAndStep(next)
    }
    if (old && old == next) next = next.nextSibling
    else parent.insertBefore(old ?? child, next)
    if (old) morphNode(old, child)
  }
  while (next) next = removeAndStep(next)
}

function removeAndStep(node) {
  const next = node.nextSibling
  node.remove()
  return next
}

function morphNode(old, wanted) {
  if (old.nodeType != Node.ELEMENT_NODE) {
    if (old.nodeValue != wanted.nodeValue) old.nodeValue = wanted.nodeValue
    return
  }
  if (old.matches("[data-surface]")) return // Bokeh and the gesture code own what is inside
  const differs = !old.isEqualNode(wanted)
  const {value, checked} = wanted
  const controls = !differs && old.querySelector("select[data-do]") // a choice may have been refused
  if (differs) {
    for (const {name} of [...old.attributes]) {
      if (!wanted.hasAttribute(name) && name != "open") old.removeAttribute(name)
    }
    for (const {name, value} of wanted.attributes) {
      if (old.getAttribute(name) != value) old.setAttribute(name, value)
    }
  }
  if (differs || controls) morphChildren(old, wanted)
  if (old.matches(differs ? "select" : "select[data-do]")) old.value = value
  else if (differs && old.type == "checkbox") old.checked = checked
  else if (differs && old.matches("input, textarea") && old != document.activeElement) old.value = value
}
