// The page of `check`: two robots over each other. `DATA` is what scene.py writes.
"use strict";

const stage = new Stage(document.getElementById("view"), DATA.up);
const meshes = unpackedMeshes(DATA.meshes);
const robots = ["a", "b"].map((x, n) => new Robot(DATA.robots[n], meshes, COLOURS[x], stage.world));
const positions = DATA.sliders.map((slider) => slider.start);
let chosen = null;

function update() {
  const lit = DATA.findings[chosen] || [[], []];
  const anyLit = lit.some((links) => links.length);
  robots.forEach((robot, side) => {
    robot.bend(({ drive }) => drive.sign * positions[drive.slider] + drive.offset);
    robot.group.visible = document.getElementById(side ? "show-b" : "show-a").checked;
    robot.links.forEach(({ material, solids }, index) => {
      const isLit = lit[side].includes(index);
      material.emissive.set(isLit ? 0xe0002a : 0);
      material.opacity = isLit ? 1 : anyLit ? 0.15 : side ? 0.55 : 0.9;
      material.depthWrite = isLit || (!anyLit && !side);
      material.polygonOffset = !side; // Where both agree, B's tint lies evenly on A.
      material.polygonOffsetFactor = material.polygonOffsetUnits = 2;
      solids.forEach((solid) => (solid.renderOrder = side));
    });
  });
  stage.draw();
}

document.querySelectorAll("#sliders input").forEach((input, index) => {
  input.oninput = () => {
    positions[index] = input.valueAsNumber;
    input.nextElementSibling.value = input.valueAsNumber.toFixed(2);
    update();
  };
});
const buttons = document.querySelectorAll("#differences button");
buttons.forEach((button, index) => {
  button.onclick = () => {
    chosen = chosen === index ? null : index;
    buttons.forEach((other, number) => other.setAttribute("aria-pressed", number === chosen));
    update();
  };
});
document.getElementById("shown").onchange = update;
document.getElementById("no-view").remove();
update();
stage.setHome(robots[0].box().union(robots[1].box()));
stage.draw();
