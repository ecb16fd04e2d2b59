// What passes between these scripts and Python. `view.py` and `steps.py` describe each field.

declare const options: { epoch: number; storage: Record<string, string>; answer: string; readOnly: boolean };

interface Step {
  act: string;
  key: string;
  value: string;
}

interface Piece {
  text: string;
  at: string;
  trail: string;
  control?: boolean;
  row?: boolean;
  error?: boolean;
  live?: boolean;
  code?: boolean;
}

interface Control {
  key: string;
  family: string;
  kind: string;
  role: string;
  name: string;
  at: string;
  trail: string;
  [detail: string]: unknown;
}

/** A visible element. */
interface Box {
  element: HTMLElement;
  style: CSSStyleDeclaration;
  at: string;
  trail: string;
  parent: Box | null;
  children: Box[];
  /** The pieces of text inside it are those from `first` up to `end`. */
  first: number;
  end: number;
  kind: string;
  hasControl: boolean;
  /** It shows only while the pointer is over its row. */
  onHover: boolean;
  row: Row | null;
}

interface Row {
  box: Box;
  list: string;
  index: number;
  label: string;
}

interface Fault {
  rule: string;
  at: string;
  name: string;
  detail: string;
}
