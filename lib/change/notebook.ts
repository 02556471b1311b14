// A Jupyter notebook stores what its cells printed beside their source. Only the source is reviewed.
import { type JSONPath, visit } from 'jsonc-parser';

export interface Stretch {
  start: number;
  end: number;
  /** What stands there in a notebook that was never run. */
  blank: string;
}

const resultPath =
  /^(worksheets\.\d+\.)?cells\.\d+\.(outputs|execution_count|prompt_number|metadata\.(execution|ExecuteTime|executionInfo))$|^metadata\.widgets$/;
const longestPath = 6;

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/** The values that running the notebook wrote, in order. None if it is not valid JSON, as after a merge conflict. */
export function findResults(text: string): Stretch[] {
  const stretches: Stretch[] = [];
  let isValid = true;
  let open: Omit<Stretch, 'end'> | undefined;
  const isResult = (path: JSONPath): boolean => path.length <= longestPath && resultPath.test(path.join('.'));
  // Returning false skips the value's content, so the next end that we hear of is the value's own.
  const begin =
    (blank: string) => (start: number, _length: number, _line: number, _column: number, pathOf: () => JSONPath) => {
      if (isResult(pathOf())) open = { start, blank };
      return open === undefined;
    };
  const end = (offset: number): void => {
    if (open) stretches.push({ ...open, end: offset + 1 });
    open = undefined;
  };
  try {
    // The parser takes a byte order mark for an error. Spaces keep the offsets.
    visit(
      text.replace(/^(\uFEFF|\xEF\xBB\xBF)/, (mark) => ' '.repeat(mark.length)),
      {
        onArrayBegin: begin('[]'),
        onObjectBegin: begin('{}'),
        onArrayEnd: end,
        onObjectEnd: end,
        onLiteralValue(value, start, length, _line, _column, pathOf) {
          if (typeof value === 'number' && isResult(pathOf()))
            stretches.push({ start, end: start + length, blank: 'null' });
        },
        onError() {
          isValid = false;
        },
      },
    );
  } catch (error) {
    // The values are nested too deeply for the parser.
    if (error instanceof RangeError) return [];
    throw error;
  }
  return isValid ? stretches : [];
}
