// battleship evaluate players=examples/contest_bot.js:Diagonals
// A class as the contest's TypeScript runner takes it, after `tsc` has compiled it.
class Diagonals {
  nextMove(result) {
    // 0 is none, 1 miss, 2 hit and 3 sink.
    if (result === 0) {
      const cells = Array.from({ length: 100 }, (_, i) => ({ x: i % 10, y: Math.floor(i / 10) }));
      this.todo = cells.sort((a, b) => ((a.x + a.y) % 2) - ((b.x + b.y) % 2));
    } else if (result === 2) {
      const beside = ({ x, y }) => Math.abs(x - this.last.x) + Math.abs(y - this.last.y) === 1;
      this.todo.sort((a, b) => beside(b) - beside(a));
    }
    this.last = this.todo.shift();
    return this.last;
  }
}
exports.Diagonals = Diagonals;
