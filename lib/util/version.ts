export function isOlder(version: string, than: string): boolean {
  const [left, right] = [version.split('.'), than.split('.')];
  const differences = right.map((part, index) => Number(left[index] ?? 0) - Number(part));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}
