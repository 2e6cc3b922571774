"""Finds text that the page cuts off. Text on a canvas, such as tick labels, is not checked."""

CLIPPED_TEXT_SCRIPT = """() => {
    const TOLERANCE = 1.5  // pixels
    const isShown = (element) =>
        element.checkVisibility({visibilityProperty: true})
        && getComputedStyle(element).clipPath == "none"  // otherwise for screen readers only

    // The nearest ancestor that scrolls ends the search, since the user can reach its content.
    function isClipped(element, textBox, overflowProperty, start, end) {
        for (let ancestor = element; ancestor; ancestor = ancestor.parentElement) {
            const style = getComputedStyle(ancestor)
            const overflow = style[overflowProperty]
            if (overflow == "auto" || overflow == "scroll") return false
            if (overflow == "visible" && !ancestor.matches(".card")) continue
            const box = ancestor.getBoundingClientRect()
            const hasEllipsis = end == "right" && style.textOverflow == "ellipsis"
            if (hasEllipsis && textBox.right > box.right - parseFloat(style.paddingRight) + 0.1) {
                return true
            }
            if (textBox[start] < box[start] - TOLERANCE || textBox[end] > box[end] + TOLERANCE) {
                return true
            }
        }
        return false
    }

    const clipped = []
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
    while (walker.nextNode()) {
        const {parentElement: element, data: text} = walker.currentNode
        if (!text.trim() || element.closest("select, textarea") || !isShown(element)) continue
        const range = new Range()
        range.selectNodeContents(walker.currentNode)
        const box = range.getBoundingClientRect()
        if (isClipped(element, box, "overflowX", "left", "right")
            || isClipped(element, box, "overflowY", "top", "bottom")) clipped.push(text.trim())
    }
    // The text of a dropdown has no box, so compare with a copy that has its natural width.
    for (const select of [...document.querySelectorAll("select")].filter(isShown)) {
        const [option] = select.selectedOptions
        const copy = select.cloneNode()
        copy.append(option.cloneNode(true))
        copy.style.cssText = "position: fixed; width: max-content; max-width: none"
        select.after(copy)
        const box = select.getBoundingClientRect()
        if (copy.offsetWidth > select.offsetWidth + TOLERANCE
            || isClipped(select.parentElement, box, "overflowX", "left", "right")) {
            clipped.push(option.text)
        }
        copy.remove()
    }
    return clipped
}"""


def find_clipped_text(page):
    """Return each visible text that overflows its card or an ancestor that hides overflow."""
    return page.evaluate(CLIPPED_TEXT_SCRIPT)
