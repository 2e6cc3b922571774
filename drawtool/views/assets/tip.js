// Shows the row under a resting pointer. Python finds it, so this works at any number of rows.

const REST = 25 // milliseconds: longer than the interval between the events of a moving pointer
const REACH = 7 // pixels

export class Tip {
  #box = document.getElementById("tip")
  #ticket = 0
  #timer
  #at

  constructor(link) {
    this.link = link
  }

  follow(surface, pixel, {clientX, clientY}) {
    this.hide()
    if (!surface.hovers || surface.corners.length) return
    this.#at = [clientX, clientY]
    this.#timer = setTimeout(() => {
      const reach = surface.pixel.map((size) => size * REACH)
      this.link.ask("request_tooltip", {chart: surface.key, point: surface.toPlace(pixel), tolerance: reach, ticket: this.#ticket})
    }, REST)
  }

  show({html, ticket}) {
    if (ticket != this.#ticket) return // the pointer has moved on
    this.#box.innerHTML = html
    this.#box.hidden = false
    const [x, y] = this.#at
    const {offsetWidth: width, offsetHeight: height} = this.#box
    this.#box.style.left = `${x + 16 + width > innerWidth ? x - 16 - width : x + 16}px`
    this.#box.style.top = `${Math.max(4, Math.min(y + 16, innerHeight - height - 4))}px`
  }

  hide() {
    clearTimeout(this.#timer)
    this.#ticket++
    this.#box.hidden = true
  }
}
