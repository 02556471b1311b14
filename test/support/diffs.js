/** The lines of a diff with their file and numbers. Lines that were cut across parts are joined again. */
export function numberedLines(diff) {
  const lines = [];
  let [file, oldLine, newLine, continues] = ['', 0, 0, false];
  for (const row of diff.split('\n').slice(0, -1)) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(row);
    if (row.startsWith('diff --git ')) {
      if (row !== file) lines.push(row);
      [file, oldLine] = [row, -1];
    } else if (hunk) [oldLine, newLine] = [Number(hunk[1]), Number(hunk[2])];
    else if (oldLine < 0) continue;
    else if (row.startsWith('\\ This line continues')) continues = true;
    else {
      if (continues) lines[lines.length - 1] += row.slice(1);
      else lines.push(`${oldLine}:${newLine}:${row}`);
      continues = false;
      if ('- '.includes(row[0])) oldLine++;
      if ('+ '.includes(row[0])) newLine++;
    }
  }
  return lines;
}
