// What a reader has judged. The browser keeps it, and all tabs of one report share it.

let stored = true; // whether the browser lets the page keep anything

class Store {
  entries = new Map();

  constructor(key) {
    this.key = `typelink-${key}`;
    this.load();
  }

  load() {
    try {
      if (stored) this.entries = new Map(Object.entries(JSON.parse(localStorage.getItem(this.key)) ?? {}));
    } catch {
      stored = false;
    }
    return this;
  }

  get(name) {
    return this.entries.get(String(name));
  }

  // Without a value, the entry is removed.
  set(name, value) {
    this.load(); // another tab may have added some
    if (value) this.entries.set(String(name), value);
    else this.entries.delete(String(name));
    try {
      localStorage.setItem(this.key, JSON.stringify(Object.fromEntries(this.entries)));
    } catch {
      stored = false;
    }
  }
}

const storageWarning = () =>
  !stored && el("b.bad", {}, "This browser does not keep what you judge. Export it before you leave.");

function download(name, lines) {
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  el("a", { href, download: name }).click();
}

// A verdict moves on to the next mention, which the second click of a double click would judge unseen.
const once = action => event => event.detail > 1 || action();
