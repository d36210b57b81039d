// The front ends of `panel.Keys` and `panel.PerBrowser`.

const PATIENCE = 10000; // milliseconds before the panel says that the kernel has not answered

// A view is drawn before it is put on the page.
function placed(el) {
  el.style.minHeight = "1px";
  return new Promise((done) => {
    const watcher = new ResizeObserver(() => el.isConnected && (watcher.disconnect(), done()));
    watcher.observe(el);
  });
}

function scrolling(model, sheet) {
  const turned = () => {
    if (model.get("at") === null) return;
    const at = model.get("at") && sheet.querySelector(model.get("at"));
    for (let fold = at; fold && fold !== sheet; fold = fold.parentElement) if (fold.tagName === "DETAILS") fold.open = true;
    sheet.scrollTop = 0;
    if (at) sheet.scrollTop = at.getBoundingClientRect().top - sheet.getBoundingClientRect().top - 40;
  };
  model.on("change:turn", () => requestAnimationFrame(turned));
  turned();
}

function shortcuts(model, panel, sheet) {
  panel.tabIndex = sheet.tabIndex = 0;
  panel.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would make a heading of the cell at "1"
  panel.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const selector = model.get("shortcuts")[target.matches("input[type=text]") ? `${key} in text` : key];
    const own = target.matches(key === "Enter" ? ".lhc-once, summary" : "select:not([size])");
    if (!selector || own || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    const [query, place = 0] = selector.split(" @");
    const control = [...panel.querySelectorAll(query)].filter((one) => one.offsetParent)[place];
    if (!panel.classList.contains("lhc-waiting") && !(control?.matches(".lhc-once") && event.repeat)) control?.click();
  }, true);
}

// A widget holds a new value back while its last one is on its way, so a click could overtake what was typed or
// chosen before it. The click is therefore made after one round trip, and nothing more is taken until it is answered.
function singleClicks(model, panel, sheet) {
  let timer, held, releasing;
  const hold = (event) => {
    const control = event.target.closest(".lhc-once");
    if (!control || releasing) return;
    event.stopPropagation();
    if (event.detail > 1 || panel.classList.contains("lhc-waiting")) return;
    sheet.focus({ preventScroll: true });
    panel.classList.add("lhc-waiting");
    timer = setTimeout(() => panel.classList.add("lhc-silent"), PATIENCE);
    held = control;
    model.send("ping");
  };
  panel.addEventListener("click", hold, true);
  model.on("msg:custom", () => {
    releasing = true;
    held?.click();
    releasing = held = undefined;
  });
  model.on("change:turn", () => {
    if (!panel.classList.contains("lhc-waiting")) return;
    clearTimeout(timer);
    panel.classList.remove("lhc-waiting", "lhc-silent");
    requestAnimationFrame(() => panel.scrollIntoView({ block: "nearest" }));
  });
}

function keys({ model, el }) {
  placed(el).then(() => {
    const panel = el.closest(".lhc-panel");
    const sheet = panel.querySelector(".lhc-sheet");
    scrolling(model, sheet);
    shortcuts(model, panel, sheet);
    singleClicks(model, panel, sheet);
  });
  const pulse = setInterval(() => model.get("pulses") && el.offsetParent && model.send("pulse"), 3000);
  return () => clearInterval(pulse);
}

// Browsers that share a kernel share its widgets, so each tab asks for one of its own.
function perBrowser({ model, el }) {
  const tab = (sessionStorage.lhcTab ??= `${Date.now()}-${Math.random()}`);
  let view;
  const receive = async (message) => {
    if (message.tab !== tab) return;
    model.off("msg:custom", receive);
    view = await model.widget_manager.create_view(await model.widget_manager.get_model(message.widget));
    await placed(el);
    view.luminoWidget.constructor.attach(view.luminoWidget, el);
  };
  model.on("msg:custom", receive);
  model.send({ tab });
  return () => view?.remove();
}

export default { render: (context) => (context.model.get("shortcuts") ? keys : perBrowser)(context) };
