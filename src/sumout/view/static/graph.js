// The network on the canvas: its bars and marks, and what the pointer and keys do to it.

import { Camera } from "./camera.js";

const MOST_ANIMATED_BARS = 120;
const PAN_STEP = 80;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Graph {
  #canvas; #actions; #tabStop;
  #boxes; // in reading order
  #rows = []; // one for each state, in the server's order

  // `actions` has toggle(name, state) and explain(name).
  constructor(canvas, { svg, variables }, actions) {
    const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
    picture.removeAttribute("viewBox");
    picture.querySelector(".paper").remove();
    picture.setAttribute("role", "application");
    picture.setAttribute("aria-label", "The network. Arrow keys move, and Enter observes a state.");
    canvas.append(picture);
    this.#canvas = canvas;
    this.#actions = actions;
    this.camera = new Camera(canvas, picture.querySelector(".scene"));

    const boxes = [...picture.querySelectorAll(".box")].map((element, at) => this.#box(element, variables[at]));
    for (const link of picture.querySelectorAll(".link")) {
      for (const end of link.dataset.ends.split(" ")) boxes[end].links.push(link);
    }
    this.#boxes = boxes.sort((one, other) => one.y - other.y || one.x - other.x);
    this.#setTabStop(this.#boxes[0].rows[0].element);
    canvas.classList.toggle("lively", this.#rows.length <= MOST_ANIMATED_BARS);
  }

  // With no beliefs, the bars are hidden rather than left stale.
  showBeliefs({ probabilities, percents }) {
    this.#canvas.classList.toggle("unknown", !probabilities);
    this.#rows.forEach((row, at) => {
      const percent = percents?.[at] ?? "unknown";
      if (probabilities) row.bar.setAttribute("width", (row.width * probabilities[at]).toFixed(2));
      if (row.shown === percent) return;
      row.shown = row.percent.textContent = percent;
      row.element.setAttribute("aria-label", `${row.box.name}: ${row.state}, ${percent}`);
    });
  }

  showFindings(findings) {
    this.markBoxes("observed", findings.map(([name]) => name));
    const observed = includes(findings);
    for (const row of this.#rows) row.element.setAttribute("aria-pressed", observed(row));
  }

  markBoxes(mark, names) {
    const marked = new Set(names);
    for (const box of this.#boxes) box.element.classList.toggle(mark, marked.has(box.name));
  }

  markBestStates(pairs) {
    const best = includes(pairs);
    for (const row of this.#rows) row.element.classList.toggle("best", best(row));
  }

  goTo(name) {
    const box = this.#boxes.find((each) => each.name === name);
    this.camera.centre(box.element);
    box.rows[0].element.focus({ preventScroll: true });
  }

  #box(element, { name, states }) {
    const { e: x, f: y } = element.transform.baseVal.getItem(0).matrix;
    const box = { element, name, x, y, links: [] };
    box.rows = [...element.querySelectorAll(".state")].map((each, at) => this.#row(each, box, states[at]));
    element.dataset.name = name;
    element.addEventListener("click", ({ target }) => {
      const row = box.rows.find((each) => each.element.contains(target));
      if (this.camera.far) this.camera.centre(element);
      else if (row) this.#actions.toggle(name, row.state);
      else this.#actions.explain(name);
    });
    for (const [type, near] of [["pointerenter", true], ["pointerleave", false]]) {
      element.addEventListener(type, () => highlight(box, near));
    }
    return box;
  }

  #row(element, box, state) {
    const [track, bar, , percent] = element.children;
    const row = { element, box, state, bar, percent, width: track.width.baseVal.value };
    element.dataset.state = state;
    element.setAttribute("role", "button");
    element.tabIndex = -1;
    element.addEventListener("keydown", (event) => this.#press(event, row));
    element.addEventListener("blur", () => highlight(box, false));
    element.addEventListener("focus", () => {
      this.#setTabStop(element);
      if (!element.matches(":focus-visible")) return;
      this.camera.reveal(element);
      highlight(box, true);
    });
    this.#rows.push(row);
    return row;
  }

  // The whole network is one stop for Tab, however many states it has.
  #setTabStop(element) {
    if (this.#tabStop) this.#tabStop.tabIndex = -1;
    this.#tabStop = element;
    element.tabIndex = 0;
  }

  #press(event, { box, state }) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [right, down] = ARROWS[event.key] ?? [];
    const after = (items, at, step) => items.at((at + step) % items.length);
    if (event.key === "Enter" || event.key === " ") {
      this.#actions.toggle(box.name, state);
    } else if (event.key.toLowerCase() === "e") {
      this.#actions.explain(box.name);
    } else if (!(event.key in ARROWS)) {
      return;
    } else if (event.shiftKey) {
      this.camera.pan(-right * PAN_STEP, -down * PAN_STEP);
    } else {
      const next = down
        ? after(box.rows, box.rows.findIndex((row) => row.state === state), down)
        : after(this.#boxes, this.#boxes.indexOf(box), right).rows[0];
      next.element.focus({ preventScroll: true, focusVisible: true });
    }
    event.preventDefault();
  }
}

function highlight(box, near) {
  for (const link of box.links) link.classList.toggle("near", near);
}

// A test of whether a row is among some [name, state] pairs.
function includes(pairs) {
  const keys = new Set(pairs.map((pair) => JSON.stringify(pair)));
  return (row) => keys.has(JSON.stringify([row.box.name, row.state]));
}
