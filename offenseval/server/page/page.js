// A post reaches the page only as text nodes, never as markup.

const MEANINGS = {
  OFF: "Offensive",
  NOT: "Not offensive",
  UNT: "aimed at no one",
  IND: "aimed at a person",
  GRP: "aimed at a group",
  OTH: "aimed at something else",
};
const FULL_SHARE = 3; // a share of this size gets the deepest shade
const LEAST_SHARE = 0.15; // a smaller one gets none
const LISTED_SHARES = 6;

const element = (id) => document.getElementById(id);
const [post, slider] = [element("post"), element("threshold")];

let model = null;
let threshold = null; // until the slider moves, the server's own
let asking = false;
let changed = false;

async function call(path, body) {
  const key = element("key").value.trim();
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: {
      "Content-Type": "application/json",
      ...(key && { Authorization: `Bearer ${key.replace(/[^!-~]/g, "?")}` }),
    },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  const answer = await response.json();
  const locked = response.status === 401;
  if (locked && element("unlock").hidden) {
    element("unlock").hidden = false;
    element("key").focus();
  }
  if (locked) throw new Error(key ? "That is not the key." : "");
  if (!response.ok) throw new Error(answer.error.message);
  if (!element("unlock").hidden) post.focus();
  element("unlock").hidden = true;
  return answer;
}

// One request is in flight at a time, so a slow answer cannot replace a newer one.
async function update() {
  changed = true;
  if (asking) return;
  asking = true;
  while (changed) {
    changed = false;
    let [result, problem] = [null, ""];
    // Half of an emoji is not valid Unicode.
    const text = post.value.replace(/\p{Surrogate}/gu, "\ufffd");
    try {
      model ??= describe(await call("v1/model"));
      if (Array.from(text).length > model.max_characters) {
        throw new Error(`The post is too long: the limit is ${model.max_characters} characters.`);
      }
      const [explain, mask] = [chosenAttribute() || true, model.positive !== null];
      if (text.trim()) result = await call("v1/analyze", { text, explain, mask, threshold });
    } catch (error) {
      problem = error.message;
    }
    element("error").textContent = problem;
    element("error").hidden = !problem;
    showScores(result);
    showWords(text, result?.explanation?.shares);
    element("masked").textContent = result?.masked ?? "";
  }
  asking = false;
}

const chosenAttribute = () => document.querySelector(".bar :checked").value;
const spaced = (name) => name.replaceAll("_", " ");

function describe(found) {
  const twoLabels = found.positive !== null;
  const main = { OFF: "offensive" }[found.positive] ?? String(found.positive ?? "the label");
  for (const name of ["", ...found.attributes]) {
    const bar = element("bar").content.cloneNode(true);
    Object.assign(bar.querySelector("input"), { value: name, checked: !name });
    bar.querySelector(".name").textContent = spaced(name) || main;
    element("bars").append(bar);
  }
  element("choose").hidden = !found.attributes.length;
  element("cut").hidden = element("masking").hidden = !twoLabels;
  if (twoLabels) {
    slider.value = found.threshold;
    showThreshold(found.threshold);
  }
  return found;
}

function showThreshold(value) {
  element("threshold-value").textContent = value.toFixed(2);
  element("bars").style.setProperty("--threshold", value);
}

function languageNote(code) {
  if (code === "und") return "judged by its English words, as its language has no model";
  return code !== "en" && `in ${new Intl.DisplayNames("en", { type: "language" }).of(code)}`;
}

function showScores(result) {
  const label = element("label");
  label.textContent = result ? result.label : "–";
  label.className = !result ? "" : result.label === model.positive ? "flagged" : "passed";
  const meanings = result && [result.label, result.type, result.target].map((code) => MEANINGS[code]);
  if (result && model.languages.length > 1) meanings.push(languageNote(result.language));
  element("meaning").textContent = meanings?.filter(Boolean).join(", ") ?? "Waiting for a post";
  for (const bar of element("bars").children) {
    const value = result?.[bar.querySelector("input").value || "probability"];
    bar.style.setProperty("--value", value ?? 0);
    bar.querySelector(".number").textContent = value?.toFixed(2) ?? "–";
  }
}

function shaded(tag, text, share) {
  const node = document.createElement(tag);
  node.textContent = text;
  node.className = share > 0 ? "towards" : "against";
  node.style.setProperty("--depth", 0.1 + 0.5 * Math.min(1, Math.abs(share) / FULL_SHARE));
  return node;
}

const signed = (share) => `${share > 0 ? "+" : "−"}${Math.abs(share).toFixed(2)}`;

function showWords(text, shares) {
  const characters = shares ? Array.from(text) : []; // the server counts code points
  const typed = (start, end) => characters.slice(start, end).join("");
  const notable = (shares ?? []).filter(({ share }) => Math.abs(share) >= LEAST_SHARE);

  // Several words can be read from one stretch of the post, such as a hashtag.
  const stretches = [];
  for (const { start, end, share } of notable.filter((each) => each.end > each.start)) {
    const last = stretches.at(-1);
    if (last && start < last.end) {
      Object.assign(last, { end: Math.max(last.end, end), share: last.share + share });
    } else stretches.push({ start, end, share });
  }
  const words = document.createDocumentFragment();
  let done = 0;
  for (const { start, end, share } of stretches) {
    const mark = shaded("mark", typed(start, end), share);
    mark.title = signed(share);
    words.append(typed(done, start), mark);
    done = end;
  }
  words.append(typed(done));
  element("words").replaceChildren(words);

  const largest = notable.sort((a, b) => Math.abs(b.share) - Math.abs(a.share));
  element("shares").replaceChildren(
    ...largest
      .slice(0, LISTED_SHARES)
      .map(({ word, share }) => shaded("li", `\u2068${word}\u2069 ${signed(share)}`, share)),
  );
  const name = document.querySelector(".bar:has(:checked) .name")?.textContent;
  element("explained").textContent = shares ? `orange speaks for “${name}”, blue against` : "";
}

post.addEventListener("input", update);
element("bars").addEventListener("change", update);
slider.addEventListener("input", () => {
  threshold = slider.valueAsNumber;
  showThreshold(threshold);
  update();
});
element("examples").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  post.value = target.value;
  update();
});
element("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  update();
});
update();
