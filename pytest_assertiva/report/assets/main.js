// Puts the page together. The scripts share one scope, and this one comes last.

const LANGUAGES = { en: "English", "pt-BR": "Português" };
const SECTIONS_IN_MENU = 4;

/**
 * A choice that the reader made before. Storage can be denied, for example in a sandboxed frame.
 * @param {string} name
 */
function remembered(name) {
  try {
    return localStorage.getItem(`assertiva-${name}`);
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {string} value
 */
function remember(name, value) {
  try {
    localStorage.setItem(`assertiva-${name}`, value);
  } catch {
    // The choice then lasts until the page is closed.
  }
}

function preferredLanguage() {
  const offered = Object.keys(LANGUAGES);
  const wanted = [remembered("language") ?? "", ...navigator.languages];
  return wanted.map((tag) => offered.find((code) => code.split("-")[0] === tag.split("-")[0])).find(Boolean) ?? "en";
}

function languageSwitch() {
  const choices = Object.entries(LANGUAGES).map(([code, name]) => {
    const choice = button(name, () => {
      remember("language", code);
      renderPage(code);
      document.getElementById(choice.id)?.focus({ preventScroll: true });
    });
    Object.assign(choice, { id: `language-${code}`, lang: code });
    choice.setAttribute("aria-pressed", String(code === language));
    return choice;
  });
  return el("div", { class: "switch", role: "group", "aria-label": t("Language") }, choices);
}

function themeSwitch() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const showState = () => toggle.setAttribute("aria-pressed", String(isDark()));
  const toggle = button("", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    remember("theme", root.dataset.theme);
    showState();
  });
  Object.assign(toggle, { className: "theme", title: t("Dark theme") });
  toggle.setAttribute("aria-label", toggle.title);
  system.addEventListener("change", showState);
  showState();
  return toggle;
}

/**
 * Whether an added section is part of a command's answer, and so comes first.
 * @param {number} index
 */
function leads(index) {
  return Boolean(audit.headline) && !audit.sections[index].background;
}

/** @param {Child[]} sections */
function masthead(sections) {
  const shown = new Set(sections.map((element) => element instanceof HTMLElement && element.id));
  const added = [...audit.sections.entries()].filter(([index]) => leads(index)).slice(0, SECTIONS_IN_MENU);
  const links = Object.entries({
    ...Object.fromEntries(added.map(([index, { title }]) => [sectionId(index), prose(title)])),
    evidence: t("Evidence"),
    findings: t("Findings"),
    requirements: t("Requirements"),
    mutation: t("Mutation"),
    proof: t("Proof"),
    source: t("Source"),
    details: t("Details"),
  }).map(([id, label]) => shown.has(id) && el("a", { href: `#${id}` }, label));
  return el(
    "header",
    "",
    el("a", { class: "skip", href: "#overview" }, t("Skip to the conclusion")),
    el("span", "brand", "Assertiva"),
    el("nav", { "aria-label": t("Sections") }, links),
    el("div", "controls", languageSwitch(), themeSwitch()),
  );
}

/** @param {string} code */
function renderPage(code) {
  useLanguage(code);
  document.documentElement.lang = code;
  document.title = `${audit.project} · Assertiva`;
  const added = audit.sections.map(addedSection);
  const sections = [
    overviewSection(),
    ...added.filter((_, index) => leads(index)),
    ledgerSection(),
    findingsSection(),
    ...added.filter((_, index) => !leads(index)),
    requirementsSection(),
    mutationSection(),
    proofSection(),
    sourceSection(),
    gatesSection(),
    importsSection(),
    detailsSection(),
  ];
  const footer = el("footer", "", t("Written by Assertiva {version}. This page works offline.", { version: audit.version }));
  document.getElementById("page")?.replaceChildren(masthead(sections), el("main", "", sections), footer);
}

const chosenTheme = remembered("theme");
if (chosenTheme) document.documentElement.dataset.theme = chosenTheme;
renderPage(preferredLanguage());
