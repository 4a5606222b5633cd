// The controls of the page of `check`. `DATA` is what scene.py writes.
// The picture is always made from the controls, so the two cannot disagree.
"use strict";

const PLAIN_CAPTION = "A is carried into B's world and pose. Where they coincide, the colours mix.";
const NOTHING_TO_DRAW = "This finding has no place on the robot.";
const MOST_LABELS = 16;

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const stage = new Stage(byId("view"), DATA.up);
const overlay = new Overlay(stage, DATA);
const sliders = all("#sliders input[type=range]");
const buttons = all("#differences button");

function update() {
  overlay.pose(sliders.map((slider) => slider.valueAsNumber));
  const visible = { a: byId("show-a").checked, b: byId("show-b").checked };
  overlay.paint({ visible, withColliders: byId("show-colliders").checked });
  stage.draw();
}

function showPosition(slider) {
  slider.nextElementSibling.value = Number(slider.valueAsNumber.toFixed(4));
}

function resetPose() {
  sliders.forEach((slider, index) => (slider.value = DATA.sliders[index].start));
  sliders.forEach(showPosition);
  update();
}

// Show the finding at this index, or none. Of several parts, show the one that its list names.
function choose(chosen) {
  buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
  const parts = DATA.findings[chosen] ?? [];
  const list = buttons[chosen]?.parentElement.querySelector("select");
  overlay.mark(list && list.value !== "all" ? [parts[list.selectedIndex]] : parts);
  const captions = new Set(overlay.marks.map((mark) => DATA.captions[mark.type]));
  const otherwise = chosen === null ? PLAIN_CAPTION : NOTHING_TO_DRAW;
  byId("caption").textContent = [...captions].join(" ") || otherwise;
  stage.goHome();
  overlay.focus();
  update();
}

function placeLabels() {
  const named = overlay.marks.filter((mark) => mark.label && byId(`show-${mark.side}`).checked);
  const labels = named.slice(0, MOST_LABELS).map(({ label, side, objects }) => {
    const { x, y } = objects[0].getWorldPosition(new THREE.Vector3()).project(stage.camera);
    return { label, side, left: 50 + 50 * x, top: (0.5 - y / 2) * stage.canvas.clientHeight };
  });
  byId("labels").replaceChildren();
  const taken = [];
  for (const { label, side, left, top } of labels.sort((first, second) => first.top - second.top)) {
    const element = Object.assign(document.createElement("span"), { className: side });
    element.textContent = label;
    element.style[left < 50 ? "right" : "left"] = `${2 + Math.max(left, 100 - left)}%`;
    const above = taken.findLast((other) => other.isLeft === left < 50);
    taken.push({ isLeft: left < 50, top: Math.max(top, (above?.top ?? -Infinity) + 16) });
    element.style.top = `${taken.at(-1).top}px`;
    byId("labels").append(element);
  }
}

for (const slider of sliders) {
  const typed = slider.nextElementSibling;
  slider.oninput = () => {
    showPosition(slider);
    update();
  };
  typed.oninput = () => {
    if (Number.isFinite(typed.valueAsNumber)) slider.value = typed.valueAsNumber;
    update();
  };
  typed.onchange = () => showPosition(slider); // The slider has kept the value within its range.
}
buttons.forEach((button, index) => {
  button.onclick = () => {
    choose(button.getAttribute("aria-pressed") === "true" ? null : index);
    button.parentElement.scrollIntoView({ block: "nearest" });
  };
  button.parentElement.onchange = () => choose(index);
});
byId("shown").onchange = update;
byId("zoom-in").onclick = () => stage.zoom(0.8);
byId("zoom-out").onclick = () => stage.zoom(1.25);
byId("reset-camera").onclick = () => stage.reset();
byId("reset-pose").onclick = resetPose;

// After Back, a browser may restore the controls, and it does so just after this event.
window.onpageshow = () =>
  setTimeout(() => {
    sliders.forEach(showPosition);
    update();
  });

byId("differences")?.classList.add("folded");
stage.onDraw = placeLabels;
overlay.pose(DATA.sliders.map((slider) => slider.start));
stage.setHome(overlay.box());
sliders.forEach(showPosition);
choose(null);
