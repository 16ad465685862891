// python evaluate.py 'players=[cmd:node examples/bot.js]'
// Plays as my_bot.py does, on a board of any size. docs/strategies.md has the protocol.
const readline = require("node:readline");

let todo = [];
let last = null;

// Array.sort is stable, so this keeps the order within each part.
const moveToFront = (wanted) => todo.sort((a, b) => wanted(b) - wanted(a));

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const [word, width, height] = line.split(" ");
  if (word === "new") {
    todo = [];
    for (let x = 0; x < Number(width); x++) {
      for (let y = 0; y < Number(height); y++) todo.push([x, y]);
    }
    moveToFront(([x, y]) => (x + y) % 2 === 0);
  } else if (word === "hit") {
    moveToFront(([x, y]) => Math.abs(x - last[0]) + Math.abs(y - last[1]) === 1);
  }
  last = todo.shift();
  console.log(last.join(" "));
});
