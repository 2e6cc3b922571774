// Keeps a surface on each plot that Python has sent, and the state that they share.
import {Brushing} from "./brushing.js"
import {listenForLayoutChanges, revealPlot} from "./chart_layout.js"
import {Outlining} from "./outlining.js"
import {Painting} from "./painting.js"
import {Ranging} from "./ranging.js"
import {Tip} from "./tip.js"

const KINDS = {outline: Outlining, range: Ranging, brush: Brushing, paint: Painting}

export class Surfaces {
  all = new Map()
  state = {}
  panning = false
  #settled = false
  #isFirstUpdate = true

  constructor(link) {
    this.link = link
    this.tip = new Tip(link)
    addEventListener("click", ({target}) => this.all.get(target.closest("[data-home]")?.dataset.home)?.goHome())
    // A region that is already selected, and so causes no update.
    addEventListener("click", ({target}) => this.#reveal(this.#findSurface(target.closest("[data-region]")?.dataset.region)))
    listenForLayoutChanges()
  }

  update(state) {
    const [previousKeys, previousRegion] = [new Set(this.all.keys()), this.state.selected]
    this.state = state
    const wanted = state.surfaces ?? {}
    for (const [key, surface] of this.all) {
      if (wanted[key]?.plot == surface.about.plot && surface.slot.isConnected) continue
      surface.remove()
      this.all.delete(key)
    }
    for (const slot of document.querySelectorAll("[data-surface]")) {
      const key = slot.dataset.surface
      if (!this.all.has(key)) this.all.set(key, new KINDS[wanted[key].mode](this, key, slot, wanted[key]))
      this.all.get(key).about = wanted[key]
    }
    const added = this.#isFirstUpdate ? [] : [...this.all.values()].filter(({key}) => !previousKeys.has(key))
    const picked = state.selected != previousRegion && this.#findSurface(state.selected)
    this.#reveal(picked || added.at(-1))
    this.#isFirstUpdate = false
    this.redraw()
  }

  #findSurface(regionId) {
    return [...this.all.values()].find(({about}) => about.regions?.some(({id}) => id == regionId))
  }

  // Never under a gesture: the change may come from another tab, or from a click that starts a polygon.
  #reveal(surface) {
    const isBusy = [...this.all.values()].some((other) => other.drag || other.corners?.length || other.candidates?.length)
    if (surface && !isBusy) revealPlot(surface.slot)
  }

  // What was clicked shows at once, before Python has confirmed it.
  get selected() {
    const latest = this.link.unconfirmed.findLast((sent) => sent.do == "select_region")
    return latest ? latest.details.region : this.state.selected
  }

  get drafting() {
    return [...this.all.values()].find((surface) => surface.corners?.length)
  }

  get closable() {
    return this.drafting ?? [...this.all.values()].find((surface) => surface.candidates?.length >= 3)
  }

  discardCandidates() {
    for (const surface of this.all.values()) surface.discardCandidates?.()
  }

  select(region) {
    this.link.send("select_region", {region})
    this.redraw()
  }

  cancel(except) {
    return [...this.all.values()].map((surface) => surface != except && surface.cancel()).includes(true)
  }

  goHome() {
    for (const surface of this.all.values()) surface.goHome()
  }

  redraw() {
    for (const surface of this.all.values()) surface.redraw()
  }

  settle() {
    if (!this.#settled && document.body.matches(".editor")) setTimeout(() => this.link.send("start_baseline"), 300)
    this.#settled = true
  }
}
