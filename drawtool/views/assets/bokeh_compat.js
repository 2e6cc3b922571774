// The only script that uses BokehJS views, which are not public API. Check it when upgrading Bokeh.

/**
 * The frame of a plot (the area inside its axes), in pixels relative to the plot.
 * @typedef {{left: number, top: number, width: number, height: number}} FrameBounds
 */

/**
 * @typedef {object} PlotView
 * @property {{bbox: FrameBounds}} frame
 * @property {{connect(listener: () => void): void}} repainted
 * @property {(container: HTMLElement) => void} build
 * @property {() => void} remove
 */

/** @typedef {{build_view(plot: object): Promise<PlotView>}} ViewManager */

/**
 * @typedef {object} BokehGlobal
 * @property {object[]} documents
 * @property {{embed_items(documents: object, items: object[]): Promise<ViewManager[]>}} embed
 * @property {{add(view: PlotView): void}} index
 * @property {(level: string) => void} set_log_level
 */

const {Bokeh} = /** @type {typeof globalThis & {Bokeh: BokehGlobal}} */ (globalThis)

/** A connection to a Bokeh server session, which can render plots outside Bokeh's layout. */
export class BokehSession {
  #viewManager

  /**
   * Connect to the session identified by `token`. Return null if the connection fails.
   * @param {string} token
   */
  static async openConnection(token) {
    Bokeh.set_log_level("warn")
    const [viewManager] = await Bokeh.embed.embed_items({}, [{token, elementid: "bokeh"}])
    return viewManager ? new BokehSession(viewManager) : null
  }

  /** @param {ViewManager} viewManager */
  constructor(viewManager) {
    this.document = Bokeh.documents.at(-1)
    this.#viewManager = viewManager
  }

  /**
   * Render the model `plot` in `container`, and return a function that removes it.
   * @param {object} plot
   * @param {HTMLElement} container
   * @param {(bounds: FrameBounds) => void} onRepaint
   * @returns {Promise<() => void>}
   */
  async mountPlot(plot, container, onRepaint) {
    const view = await this.#viewManager.build_view(plot)
    Bokeh.index.add(view)
    view.repainted.connect(() => onRepaint(view.frame.bbox))
    view.build(container)
    return () => view.remove()
  }
}
