// Stands in for secretlint's profiler in the bundle. The real one cannot be switched off and keeps every mark,
// so a long-running MCP server would grow and slow down with each scan.
export const secretLintProfiler = { mark() {} };
