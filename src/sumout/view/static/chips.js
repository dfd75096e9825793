// The list of findings at the top of the panel.

import { change } from "./address.js";
import { $, button, counted, element } from "./dom.js";
import { enter, findings, isWeight, retract, weightIn } from "./findings.js";
import { outline, stateTitleOf, titleOf, variables } from "./model.js";
import { goTo } from "./navigation.js";

const stored = outline.stored.map(([kind, name, text]) => ({ kind, name, text, state: text }));

// The findings on the `clashing` variables turn red.
export function showChips(clashing = []) {
  const all = findings(), list = $("#findings"), active = document.activeElement;
  const hadFocus = $("#case").contains(active);
  const place = [...list.children].findIndex((chip) => chip.contains(active));
  list.replaceChildren(...grouped(all).map((group) => chip(group, clashing)));
  $("#findings-count").textContent = list.children.length > 1 ? `(${list.children.length})` : "";
  $("#clear").hidden = !all.length;
  $("#hint").hidden = all.length > 0;
  $("#stored").hidden = stored.every((one) => all.some((other) => wordingOf([one]) === wordingOf([other])));
  if (!hadFocus || (active.isConnected && !active.hidden)) return;
  const heir = place < 0 ? null : list.children[place] ?? list.lastChild;
  (heir?.querySelector(`.${active.className}`) ?? $("#case")).focus({ preventScroll: !heir });
}

function grouped(some) {
  const groups = new Map();
  for (const each of some) {
    const key = `${each.kind}:${each.name}`;
    groups.set(key, [...groups.get(key) ?? [], each]);
  }
  return [...groups.values()];
}

function chip(group, clashing) {
  const [{ kind, name }] = group, text = wordingOf(group);
  const unknown = !variables.has(name) || group.some((each) => each.state === null && !isWeight(each));
  return element(
    "li",
    { className: unknown || clashing.includes(name) ? "clash" : kind },
    button(text, () => goTo(name), { className: "go", title: "Go to its box" }),
    button("", () => retract(kind, name), { className: "retract", title: "Retract", ariaLabel: `Retract ${text}` }),
  );
}

function wordingOf(group) {
  const [{ kind, name }] = group, title = titleOf(name);
  if (isWeight({ kind })) {
    const weights = group.map(weightIn).map(([state, weight]) => `${stateTitleOf(name, state)} ${weight}`);
    return `${title}: ${kind === "jeffrey" ? "posterior" : kind} ${weights.join(", ")}`;
  }
  const states = group.map(({ text, state }) => {
    const shown = stateTitleOf(name, state ?? text), measured = variables.get(name)?.ranges && !isNaN(text);
    return measured && text !== shown && text !== state ? `${text} (${shown})` : shown;
  });
  const said = `${title} ${kind === "not" ? "≠" : "="} ${states.join(", ")}`;
  return kind === "do" ? `do(${said})` : said;
}

const fixed = outline.interventions.map(([name, state]) => wordingOf([{ kind: "do", name, state, text: state }]));
$("#interventions").textContent = fixed.join(", ");
$("#clear").onclick = () => change({ findings: [] });
$("#stored").textContent = `Use the file's ${counted(grouped(stored).length, "stored finding")}`;
$("#stored").title = grouped(stored).map(wordingOf).join("\n");
$("#stored").onclick = () => enter(stored);
