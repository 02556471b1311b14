import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';

/** Reads JSON that a user wrote, and says where it is wrong. `lenient` allows comments and trailing commas. */
export function parseUserJson(text: string, lenient: boolean): { value: unknown; fault?: string } {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: lenient, disallowComments: !lenient });
  const [error] = errors;
  if (!error) return { value };
  const line = text.slice(0, error.offset).split('\n').length;
  return { value: undefined, fault: `line ${line} is not valid JSON (${printParseErrorCode(error.error)})` };
}
