// What clicks on the canvas, the keys and the header's buttons do.

import { adjust, change, current } from "./address.js";
import { $ } from "./dom.js";
import { focusEditor } from "./editor.js";
import { toggle } from "./findings.js";
import { boxes, camera, placeOf } from "./graph.js";
import { canIntervene, variables } from "./model.js";
import { goTo, selecting, showAround, showWhole } from "./navigation.js";

const ZOOM_STEP = 1.4, PAN_STEP = 80;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let relatives = []; // the parents or children that P or C last led to
let clicked; // the variable that was last clicked in a small picture, and the findings before that

const after = (items, item, step) => items.at((items.indexOf(item) + step) % items.length);

function explain(name) {
  const { target, panel } = current();
  change({ ...selecting(name === target && panel ? null : name), panel: true });
}

// The selection comes along if it was on the variable that is left.
function visit(from, name) {
  if (name !== undefined) goTo(name, from === current().target ? selecting(name) : undefined);
}

function arrow({ target, shiftKey }, [right, down]) {
  if (shiftKey) return camera.pan(-right * PAN_STEP, -down * PAN_STEP);
  const box = boxes.get(placeOf(target).name);
  const next = down ? after(box.stops, target, down) : after([...boxes.values()], box, right).stops[0];
  next.focus({ preventScroll: true, focusVisible: true });
}

const pageKeys = {
  "/": () => $("#search").select(),
  "+": () => camera.zoom(ZOOM_STEP),
  "=": () => camera.zoom(ZOOM_STEP),
  "-": () => camera.zoom(1 / ZOOM_STEP),
  0: () => camera.fit(),
  f: () => {
    if ($("#panel").contains(document.activeElement)) $("#fold").focus();
    adjust({ panel: !current().panel });
  },
};

// These act on the variable that has the focus, or else on the selected one.
const variableKeys = {
  e: explain,
  t: (name) => change({ ...selecting(name), table: true }),
  v: (name) => {
    change({ ...selecting(name), panel: true });
    focusEditor();
  },
  p: (name) => visit(name, (relatives = variables.get(name).parents)[0]),
  c: (name) => visit(name, (relatives = variables.get(name).children)[0]),
  o: (name) => relatives.length > 1 && visit(name, after(relatives, name, 1)),
  n: (name) => (current().around.includes(name) ? showWhole() : showAround(name)),
};

const stateKeys = {
  enter: (name, state) => toggle("is", name, state),
  " ": (name, state) => toggle("is", name, state),
  x: (name, state) => toggle("not", name, state),
  d: (name, state) => canIntervene(name) && toggle("do", name, state),
};

document.onkeydown = (event) => {
  if (event.target.closest("input, select, dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase(), place = placeOf(event.target), name = place.name ?? current().target;
  if (event.key in ARROWS && place.name !== undefined) arrow(event, ARROWS[event.key]);
  else if (event.repeat && /^[a-z]$/.test(key)) return;
  else if (key in pageKeys) pageKeys[key]();
  else if (key in variableKeys && variables.has(name)) variableKeys[key](name);
  else if (key in stateKeys && place.state !== undefined) stateKeys[key](name, place.state);
  else return;
  event.preventDefault();
};

$("#canvas").onclick = ({ target, shiftKey }) => {
  const { name, state } = placeOf(target);
  clicked = name !== undefined && camera.small ? { name, findings: current().findings } : null;
  if (name === undefined) return;
  if (camera.far) camera.centre(boxes.get(name).element);
  else if (state === undefined) explain(name);
  else toggle(shiftKey ? "not" : "is", name, state);
};
// Its first click could not know that a second would follow, so that click's finding is taken back.
$("#canvas").ondblclick = () => {
  if (!clicked || !boxes.has(clicked.name)) return;
  adjust({ findings: clicked.findings });
  camera.centre(boxes.get(clicked.name).element);
};
$("#zoom-in").onclick = pageKeys["+"];
$("#zoom-out").onclick = pageKeys["-"];
$("#fit").onclick = pageKeys[0];
$("#fold").onclick = pageKeys.f;
