// Asking the server.

// The answer, or else { error, clash }.
export async function ask(path, findings = []) {
  try {
    const response = await fetch(`api/${path}?${new URLSearchParams(findings)}`);
    return await response.json();
  } catch {
    return { error: "There is no answer: is sumout view still running?", clash: [] };
  }
}

// A function that asks one question at a time and shows only the answer to the newest, so that
// quick clicks neither pile up work nor arrive out of order. A null path clears the region.
export function channel(region, show) {
  let newest, running;
  async function run() {
    let asked, answer;
    region.ariaBusy = "true";
    while (asked !== newest) {
      asked = newest;
      answer = await (asked.path && ask(asked.path, asked.findings));
    }
    running = null;
    region.ariaBusy = "false";
    show(answer);
  }
  return (path, findings) => {
    newest = { path, findings };
    return (running ??= run());
  };
}
