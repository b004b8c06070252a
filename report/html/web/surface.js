// A drawing of any height that scrolls. Its canvas is only as large as what can be seen.

class Surface {
  /** @param {HTMLElement} host @param {() => void} draw */
  constructor(host, draw) {
    this.host = host;
    this.canvas = document.createElement("canvas");
    this.content = element("div", "", this.canvas);
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    host.append(this.content);
    host.addEventListener("scroll", draw);
    host.addEventListener("mouseleave", hideTooltip);
    new ResizeObserver(draw).observe(host);
  }

  /**
   * Clears the canvas, and gives the part of the drawing that it shows.
   * @param {number} fullHeight
   */
  begin(fullHeight) {
    this.content.style.height = `${fullHeight}px`;
    const { clientWidth: width, scrollTop: top } = this.host;
    const height = Math.min(this.host.clientHeight, fullHeight);
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    this.canvas.style.width = `${width}px`;
    this.canvas.style.height = `${height}px`;
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.translate(0, -Math.round(top));
    this.context.textBaseline = "middle";
    return { width, top, bottom: top + height };
  }

  /** @param {MouseEvent} event */
  pointOf(event) {
    const { left, top } = this.host.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top + this.host.scrollTop };
  }

  /** @param {number} top @param {number} bottom */
  reveal(top, bottom) {
    const { host } = this;
    host.scrollTop = Math.max(Math.min(host.scrollTop, top), bottom - host.clientHeight);
  }
}
