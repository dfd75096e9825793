// Findings on the selected variable: a number, a state ruled out, a likelihood, an intervention.

import { $, button, element } from "./dom.js";
import { enterTyped, findings, isWeight, toggle, weightIn } from "./findings.js";
import { canIntervene } from "./model.js";

const LIKELIHOOD_HELP = "A likelihood says how probable your report is under each state; only the ratios count.";
const INTERVENTION_HELP = "To intervene sets a state and cuts it off from its causes.";
const SUMMARIES = { chance: "Rule out, give a likelihood, or intervene", decision: "Take an option, or rule one out" };
const GROUPED = /^[+-]?[1-9]\d{0,2},\d{3}$/; // This comma may mark thousands.
let shown, shownFindings, unfolded = false;
let toggles, weights, number, complaint; // the controls that are on show

// It is built once for each variable, so the focus and what is half typed outlast other findings.
export function showEditor(selected) {
  const variable = selected?.kind === "utility" ? undefined : selected;
  if (variable !== shown) {
    [shown, shownFindings] = [variable, null];
    $("#editor").replaceChildren(...(variable ? build(variable) : []));
  }
  if (!variable) return;
  const own = findings().filter(({ name }) => name === variable.name);
  if (JSON.stringify(own) === shownFindings) return;
  shownFindings = JSON.stringify(own);
  for (const { kind, state, control } of toggles) {
    control.ariaPressed = String(own.some((each) => each.kind === kind && each.state === state));
  }
  const given = new Map(own.filter(isWeight).map(weightIn));
  weights.forEach((input, at) => (input.value = given.get(variable.states[at]) ?? 1));
  number.value = own.find(({ kind, text, state }) => kind === "is" && text !== state && !isNaN(text))?.text ?? "";
  complaint.textContent = "";
}

export function focusEditor() {
  if (!shown) return;
  if (!number.isConnected) $("#editor details").open = true;
  (number.isConnected ? number : weights[0])?.select();
}

function build(variable) {
  const { name, ranges } = variable;
  complaint = element("p", { className: "problem", role: "alert" });
  number = element("input", { id: "number", inputMode: "decimal", autocomplete: "off", required: true });
  const measuring = form(
    () => enterNumber(name, number.value.trim()),
    element("label", {}, "Measured value ", number),
    element("button", {}, "Enter the value"),
  );
  const details = element("details", { open: unfolded, ontoggle: () => (unfolded = details.open) });
  details.append(element("summary", {}, SUMMARIES[variable.kind]), statesForm(variable));
  return [ranges ? measuring : "", details, complaint];
}

// Many keypads have only a decimal comma.
function enterNumber(name, typed) {
  const text = typed.replace(/^([+-]?\d*),(\d+)$/, "$1.$2");
  if (GROUPED.test(typed)) return `Is that ${text} or ${typed.replace(",", "")}? Type one of them.`;
  return enterTyped([{ kind: "is", name, text }]);
}

function statesForm(variable) {
  const { name, states } = variable, chance = variable.kind === "chance";
  const verbs = { is: chance ? "Observe" : "Take", not: "Rule out", ...(canIntervene(name) && { do: "Intervene" }) };
  [toggles, weights] = [[], chance ? variable.stateTitles.map(weightInput) : []];
  const header = ["", ...Object.values(verbs), ...(chance ? ["Likelihood"] : [])];
  const rows = [line("th", header), ...states.map((_, at) => stateRow(variable, at, verbs))];
  const table = element("div", { className: "scrolling" }, element("table", {}, ...rows));
  if (!chance) return table;
  return form(
    () => enterTyped(states.map((state, at) => ({ kind: "likelihood", name, text: `${state}:${weights[at].value}` }))),
    table,
    element("button", {}, "Enter the likelihood"),
    element("p", { className: "help" }, LIKELIHOOD_HELP, " ", verbs.do && INTERVENTION_HELP),
  );
}

function stateRow({ name, states, stateTitles, ranges }, at, verbs) {
  const state = states[at], title = stateTitles[at], range = ranges && ranges[at] !== title ? ranges[at] : "";
  const controls = Object.entries(verbs).map(([kind, verb]) => {
    const control = button(kind, () => toggle(kind, name, state), { className: kind, ariaLabel: `${verb}: ${title}` });
    toggles.push({ kind, state, control });
    return control;
  });
  const label = element("span", {}, title, " ", element("span", { className: "quiet" }, range));
  return line("td", [label, ...controls, ...weights.slice(at, at + 1)]);
}

function weightInput(title) {
  return element("input", { type: "number", min: 0, step: "any", required: true, ariaLabel: `Likelihood of ${title}` });
}

function line(tag, cells) {
  return element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
}

// `submit` enters what was typed, or else returns what is wrong with it.
function form(submit, ...children) {
  const onsubmit = async (event) => {
    event.preventDefault();
    const place = complaint;
    place.textContent = await submit();
    if (place.textContent) {
      event.target.after(place);
      place.scrollIntoView({ block: "nearest" });
    }
  };
  return element("form", { onsubmit }, ...children);
}
