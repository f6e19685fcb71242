/** BIRD-Interact's nine actions, at its costs. `takes` and `does` are what the model is told. */
export const ACTIONS = {
  get_schema: { cost: 1, does: "shows the tables and their columns" },
  get_column_meaning: { cost: 0.5, takes: "table.column", does: "explains one column" },
  get_all_column_meanings: { cost: 1, does: "explains every column" },
  list_knowledge: { cost: 0.5, does: "names the business's terms, formulas and rules" },
  get_definition: { cost: 0.5, takes: "name", does: "defines one of those" },
  get_all_definitions: { cost: 1, does: "defines them all" },
  execute: { cost: 1, takes: "sql", does: "runs a query and shows you its rows" },
  ask: { cost: 2, takes: "question", does: "asks the user one short question" },
  submit: { cost: 3, takes: "sql", does: "gives your final SQL" },
} as const satisfies Record<string, { cost: number; takes?: string; does: string }>;

export type ActionName = keyof typeof ACTIONS;

export const ACTION_NAMES = Object.keys(ACTIONS) as ActionName[];

export interface Action {
  name: ActionName;
  /** Empty for an action that takes none. */
  input: string;
}

export function isActionName(name: string): name is ActionName {
  return Object.hasOwn(ACTIONS, name);
}

/** What an action's input is, if it has one. */
export function inputOf(name: ActionName): string | undefined {
  const action = ACTIONS[name];
  return "takes" in action ? action.takes : undefined;
}

/** The benchmark's budget: enough for a plain task, and a question for each ambiguity and for patience. */
export function budgetFor(ambiguities: number, patience: number): number {
  return 6 + ACTIONS.ask.cost * (ambiguities + patience);
}
