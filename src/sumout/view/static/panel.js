// The contents of the side panel. Text is only ever added as text nodes, never as markup.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child);
  return made;
}

export function findingChips(findings, clashing, retract) {
  return findings.map(([name, state]) => {
    const className = clashing.includes(name) ? "clash" : "";
    const properties = { className, title: "Retract", onclick: () => retract(name, state) };
    return element("li", {}, element("button", properties, `${name} = ${state}`));
  });
}

// `places` maps the name of each variable on the canvas to a function that goes there.
export function report({ posterior, sections }, places) {
  const bars = posterior.map(([state, probability, percent]) => {
    const bar = element("div", {}, element("span", {}, state), element("span", {}, percent));
    bar.style.setProperty("--share", probability);
    return bar;
  });
  return [
    element("div", { className: "posterior" }, ...bars),
    ...sections.flatMap(({ title, header, rows, remark }) => [
      element("h3", {}, title),
      rows.length ? table(header, rows, places) : "",
      element("p", { className: "quiet" }, remark),
    ]),
  ];
}

export function bestExplanation({ states, probability }, places) {
  return [element("p", {}, probability), table(["variable", "state"], states, places)];
}

export function problem(message) {
  return [element("p", { className: "problem" }, message)];
}

function table(header, rows, places) {
  const linked = (text) => (places.has(text) ? element("button", { onclick: places.get(text) }, text) : text);
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const made = element("table", {}, line("th", header));
  for (const [first, ...rest] of rows) made.append(line("td", [linked(first), ...rest]));
  return made;
}
