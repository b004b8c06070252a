// Compiles, runs and drops a new function twenty times a second, for that many seconds.
const end = Date.now() + 1000 * process.argv[2];
let count = 0;

function step() {
	const made = new Function(`return function made${count++}(n) {
		let sum = 0;
		for (let i = 0; i < n; i++) sum += i * ${count} % 7;
		return sum;
	}`)();

	for (let i = 0; i < 20; i++) made(10000);
	if (Date.now() < end) setTimeout(step, 50);
}
step();
