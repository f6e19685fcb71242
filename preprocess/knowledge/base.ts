import { type Entry, keyOf, namesOf } from "./entries.ts";
import { citations } from "./gaps.ts";
import { type Labels, labelsOf, Passage, stemsOf } from "./labels.ts";

const SEVERAL_NAMES = 3;

/** A name that an entry builds on and that no entry has. */
export interface Gap {
  name: string;
  labels: Labels;
  /** False when it is only inferred from how the definition is worded. */
  declared: boolean;
}

export interface Indexed {
  entry: Entry;
  labels: Labels;
  /** The stems of its definition and SQL. */
  words: Set<string>;
}

/** A knowledge base as a graph. Links are worked out when first followed. */
export class KnowledgeBase {
  readonly all: Indexed[];
  readonly #byName = new Map<string, Indexed>();
  readonly #holders = new Map<string, number>();
  readonly #endings = new Set<string>();
  readonly #inNames = new Map<string, number>();
  readonly #links = new Map<Indexed, Indexed[]>();
  readonly #gaps = new Map<Indexed, Gap[]>();

  constructor(entries: Entry[]) {
    this.all = entries.map((entry) => ({
      entry,
      labels: labelsOf(namesOf(entry)),
      words: new Set(stemsOf(`${entry.definition} ${entry.sql ?? ""}`)),
    }));
    for (const indexed of this.all) {
      const { names } = indexed.labels;
      for (const { text } of names) {
        this.#byName.set(keyOf(text), indexed);
        this.#countWordsOf(text);
      }
      for (const word of new Set([...indexed.words, ...names.flatMap(({ words }) => words)])) {
        this.#holders.set(word, (this.#holders.get(word) ?? 0) + 1);
      }
    }
    // Last, so that a whole name wins over another that reads the same without its brackets.
    for (const indexed of this.all) {
      for (const name of namesOf(indexed.entry)) {
        this.#byName.set(keyOf(name), indexed);
      }
    }
  }

  named(name: string): Indexed | undefined {
    return this.#byName.get(keyOf(name));
  }

  /** From 1, for a word that one entry holds, down towards 0 for one that most of a large base hold. */
  rarity(word: string): number {
    const size = this.all.length + 10;
    return Math.log(size / (this.#holders.get(word) ?? 1)) / Math.log(size);
  }

  /** The entries that one builds on: those that it declares, and those that its definition names. */
  linksOf(from: Indexed): Indexed[] {
    return remembered(this.#links, from, () => {
      const { uses = [] } = from.entry;
      const passage = new Passage(citingText(from.entry));
      const declared = uses.flatMap((name) => this.named(name) ?? []);
      const evident = this.all.filter(({ labels }) => passage.names(labels));
      return [...new Set([...declared, ...evident])].filter((to) => to !== from);
    });
  }

  gapsOf(from: Indexed): Gap[] {
    return remembered(this.#gaps, from, () => {
      const { uses = [] } = from.entry;
      const gap = (name: string, declared: boolean): Gap => ({
        name,
        labels: labelsOf([name]),
        declared,
      });
      const declared = uses.filter((name) => !this.named(name)).map((name) => gap(name, true));
      const evident = citations(citingText(from.entry), (title) => this.#isLikeNames(title))
        .filter((name) => !this.named(name))
        .map((name) => gap(name, false))
        .filter(({ labels }) => ![...declared, ...this.all].some((it) => alike(it.labels, labels)));
      return [...declared, ...evident];
    });
  }

  #countWordsOf(name: string): void {
    const words = name.split(" ");
    if (words.length > 1) {
      this.#endings.add(words.at(-1) ?? "");
      for (const word of words) {
        this.#inNames.set(word, (this.#inNames.get(word) ?? 0) + 1);
      }
    }
  }

  /** True when a title ends as a name does, or has a word that several names have. */
  #isLikeNames(title: string): boolean {
    const words = title.split(" ");
    return (
      this.#endings.has(words.at(-1) ?? "") ||
      words.some((word) => (this.#inNames.get(word) ?? 0) >= SEVERAL_NAMES)
    );
  }
}

/** A stored value cites nothing, and reporting it as a missing link would reveal it. */
function citingText({ definition, value }: Entry): string {
  return value === undefined ? definition : "";
}

/** People shorten and lengthen a name as they cite it: "Water Access" for "Water Access Type". */
function alike(defined: Labels, cited: Labels): boolean {
  const within = (part: string[], whole: string[]): boolean =>
    part.length > 1 && part.every((word) => whole.includes(word));
  return (
    cited.names.some(({ text }) => defined.abbreviations.includes(text)) ||
    defined.names.some((one) =>
      cited.names.some(
        (other) =>
          one.phrase === other.phrase ||
          (within(one.words, other.words) && one.words.at(-1) === other.words.at(-1)) ||
          within(other.words, one.words),
      ),
    )
  );
}

function remembered<Key, Value>(memory: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = memory.get(key) ?? make();
  memory.set(key, value);
  return value;
}
