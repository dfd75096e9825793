// Pan and zoom: the transform that puts the scene on the canvas.

const LEGIBLE = 0.3; // Below this scale a state is too small to aim at.
const COMFORTABLE = 0.75; // Below this one, a double click is taken as a wish to come closer.
const LARGEST = 4, LARGEST_FIT = 1.8;
const MARGIN = 20; // pixels
const USUAL_CANVAS = [1000, 800];
const SMALL_WINDOW = matchMedia("(max-width: 50rem), (max-height: 32rem)"); // as at 200% zoom

export class Camera {
  #canvas; #moved; #scene; #bounds;
  #x = 0; #y = 0; #scale = 1; // The point (x, y) of the scene is in the middle of the canvas.
  #fitted = false; #pixelRatio = devicePixelRatio;

  // `moved` gets [x, y, scale], or null when the whole scene is fitted.
  constructor(canvas, moved) {
    this.#canvas = canvas;
    this.#moved = moved;
    new ResizeObserver(() => this.#resized()).observe(canvas);
  }

  get far() {
    return this.#scale < LEGIBLE;
  }

  get small() {
    return this.#scale < COMFORTABLE;
  }

  watch(scene) {
    this.#scene = scene;
    this.#bounds = scene?.getBBox();
  }

  // Go to [x, y, scale], or else show everything. A small window is most often a zoomed one, whose
  // owner wants things larger, so there the picture does not shrink to fit.
  restore(at) {
    if (!this.#scene) return;
    if (at) return this.#move(at[0], at[1], this.#allowed(at[2]));
    this.fit();
    const usual = Math.min(this.#fittingScale(...USUAL_CANVAS), LARGEST_FIT / 2);
    if (SMALL_WINDOW.matches && usual > this.#scale) this.#move(this.#x, this.#y, usual);
  }

  fit() {
    if (!this.#scene) return;
    const { x, y, width, height } = this.#bounds;
    this.#move(x + width / 2, y + height / 2, this.#fittingScale(), true);
  }

  pan(right, down) {
    this.#move(this.#x - right / this.#scale, this.#y - down / this.#scale, this.#scale);
  }

  // The `fixed` point of the window stays where it is. By default it is the canvas's middle.
  zoom(factor, fixed) {
    if (!this.#scene) return;
    const scale = this.#allowed(this.#scale * factor), drift = 1 / this.#scale - 1 / scale;
    const [right, down] = fixed ? this.#fromMiddle(...fixed) : [0, 0];
    this.#move(this.#x + right * drift, this.#y + down * drift, scale);
  }

  // Put an element in the middle, at a size that can be read. Of a tall one, the top is shown.
  centre(element) {
    this.zoom(Math.max(1 / this.#scale, 1));
    const { left, top, width, height } = element.getBoundingClientRect();
    const shown = Math.min(height, this.#canvas.clientHeight - 2 * MARGIN);
    const [right, down] = this.#fromMiddle(left + width / 2, top + shown / 2);
    this.pan(-right, -down);
  }

  reveal(element) {
    const frame = this.#canvas.getBoundingClientRect(), at = element.getBoundingClientRect();
    const inside = frame.left <= at.left && at.right <= frame.right && frame.top <= at.top && at.bottom <= frame.bottom;
    if (this.far || !inside) this.centre(element);
  }

  // The browser's own zoom changes the pixel ratio, and fitting again would undo that zoom.
  #resized() {
    if (matchMedia("print").matches) return;
    const zoomedIn = devicePixelRatio > this.#pixelRatio;
    this.#pixelRatio = devicePixelRatio;
    if (this.#fitted && !zoomedIn) this.fit();
    else this.#move(this.#x, this.#y, this.#scale);
  }

  #fromMiddle(x, y) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    return [x - left - width / 2, y - top - height / 2];
  }

  #allowed(scale) {
    return Math.min(Math.max(scale, this.#fittingScale() / 2), LARGEST);
  }

  #fittingScale(width = this.#canvas.clientWidth, height = this.#canvas.clientHeight) {
    const room = (length) => Math.max(length - 2 * MARGIN, MARGIN);
    return Math.min(room(width) / this.#bounds.width, room(height) / this.#bounds.height, LARGEST_FIT);
  }

  #move(x, y, scale, fitted = false) {
    if (!this.#scene) return;
    [this.#x, this.#y, this.#scale, this.#fitted] = [x, y, scale, fitted];
    const { width, height } = this.#canvas.getBoundingClientRect();
    const [left, top] = [width / 2 - x * scale, height / 2 - y * scale];
    this.#scene.setAttribute("transform", `translate(${left} ${top}) scale(${scale})`);
    this.#canvas.classList.toggle("far", this.far);
    this.#moved(fitted ? null : [Math.round(x), Math.round(y), Number(scale.toPrecision(3))]);
  }
}
