// What the three charts share.

/** A colour of the light or the dark theme.
 * @param {string} name */
const themed = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Sizes a canvas for the screen and clears it.
 * @param {string} id @param {number} height */
function surface(id, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
  const width = canvas.clientWidth;
  canvas.style.height = `${height}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  return {pen, width};
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align */
function label(pen, text, x, y, align) {
  pen.fillStyle = themed('faint-ink');
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

/** @type {Map<Element, (x: number, y: number) => string>} */
const explanations = new Map();
/** @type {MouseEvent | null} */
let pointer = null;

/** @param {string} id @param {(x: number, y: number) => string} describe */
const explainOnHover = (id, describe) => explanations.set(byId(id), describe);

// Also for when the picture has changed under a pointer at rest.
function updateTip() {
  const tip = byId('tip');
  tip.textContent = '';
  for (const [canvas, describe] of explanations) {
    const box = canvas.getBoundingClientRect();
    if (pointer && pointer.clientX >= box.left && pointer.clientX < box.right && pointer.clientY >= box.top && pointer.clientY < box.bottom)
      tip.textContent = describe(pointer.clientX - box.left, pointer.clientY - box.top);
  }
  tip.hidden = tip.textContent === '';
  if (!pointer) return;
  tip.style.left = `${Math.max(Math.min(pointer.clientX + 14, innerWidth - tip.offsetWidth - 8), 0)}px`;
  tip.style.top = `${Math.min(pointer.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

addEventListener('mousemove', event => { pointer = event; updateTip(); });
addEventListener('scroll', updateTip);
document.documentElement.addEventListener('mouseleave', () => { pointer = null; updateTip(); });
