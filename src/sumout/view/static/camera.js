// Pan and zoom: the transform that puts the scene on the canvas.

const LEGIBLE = 0.3; // Below this scale a state is too small to aim at.
const LARGEST = 4, LARGEST_FIT = 1.8;
const MARGIN = 20, LEAST_DRAG = 4; // pixels

export class Camera {
  #canvas; #scene; #fitted;
  #x = 0; #y = 0; #scale = 1;

  constructor(canvas, scene) {
    this.#canvas = canvas;
    this.#scene = scene;
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.#drag(event));
    new ResizeObserver(() => this.#fitted && this.fit()).observe(canvas);
    this.fit();
  }

  get far() {
    return this.#scale < LEGIBLE;
  }

  fit() {
    const { x, y, width, height } = this.#scene.getBBox();
    const { clientWidth, clientHeight } = this.#canvas;
    const scale = this.#fittingScale();
    this.#move(clientWidth / 2 - (x + width / 2) * scale, clientHeight / 2 - (y + height / 2) * scale, scale);
    this.#fitted = true;
  }

  pan(right, down) {
    this.#move(this.#x + right, this.#y + down, this.#scale);
  }

  // The point (x, y) of the canvas stays where it is.
  zoom(factor, x = this.#canvas.clientWidth / 2, y = this.#canvas.clientHeight / 2) {
    const scale = Math.min(Math.max(this.#scale * factor, this.#fittingScale() / 2), LARGEST);
    const ratio = scale / this.#scale;
    this.#move(x - (x - this.#x) * ratio, y - (y - this.#y) * ratio, scale);
  }

  // Put an element in the middle, at a size that can be read.
  centre(element) {
    this.zoom(Math.max(1 / this.#scale, 1));
    const frame = this.#canvas.getBoundingClientRect(), at = element.getBoundingClientRect();
    this.pan(
      (frame.left + frame.right - at.left - at.right) / 2,
      (frame.top + frame.bottom - at.top - at.bottom) / 2,
    );
  }

  reveal(element) {
    const frame = this.#canvas.getBoundingClientRect(), at = element.getBoundingClientRect();
    const inside = frame.left <= at.left && at.right <= frame.right && frame.top <= at.top && at.bottom <= frame.bottom;
    if (this.far || !inside) this.centre(element);
  }

  #fittingScale() {
    const { width, height } = this.#scene.getBBox();
    const room = (length) => Math.max(length - 2 * MARGIN, MARGIN);
    return Math.min(room(this.#canvas.clientWidth) / width, room(this.#canvas.clientHeight) / height, LARGEST_FIT);
  }

  #move(x, y, scale) {
    [this.#x, this.#y, this.#scale, this.#fitted] = [x, y, scale, false];
    this.#scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.#canvas.classList.toggle("far", this.far);
  }

  #wheel(event) {
    event.preventDefault();
    const frame = this.#canvas.getBoundingClientRect();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1); // Ctrl is a pinch.
    this.zoom(2 ** (-pixels / 400), event.clientX - frame.left, event.clientY - frame.top);
  }

  #drag(down) {
    if (down.button || !down.isPrimary) return;
    const canvas = this.#canvas, dragging = new AbortController();
    const listen = (type, listener) => window.addEventListener(type, listener, { signal: dragging.signal });
    let last = down;
    listen("pointermove", (event) => {
      const right = event.clientX - last.clientX, lower = event.clientY - last.clientY;
      if (!event.isPrimary || (last === down && Math.hypot(right, lower) < LEAST_DRAG)) return;
      canvas.setPointerCapture(event.pointerId); // The click that ends a drag then misses the states.
      this.pan(right, lower);
      last = event;
    });
    listen("pointerup", () => dragging.abort());
    listen("pointercancel", () => dragging.abort());
  }
}
