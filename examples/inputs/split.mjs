export default ({ id, lines, ...order }) => [
  { PK: `ORDER#${id}`, SK: 'HEAD', ...order },
  ...lines.map((line, n) => ({ PK: `ORDER#${id}`, SK: `LINE#${n}`, ...line })),
];
