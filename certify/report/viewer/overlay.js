// Two robots laid over each other, with the marks of one finding.
"use strict";

const SIDES = ["a", "b"];
const FADED = 0xaab2bb;

class Overlay {
  constructor(stage, data) {
    const meshes = unpackedMeshes(data.meshes);
    this.stage = stage;
    this.robots = {};
    for (const side of SIDES) {
      this.robots[side] = new Robot(data.robots[side], meshes, COLOURS[side], stage.world);
    }
    this.marks = []; // Those that are drawn, each with its `size` and its `objects`.
  }

  box() {
    return this.robots.a.box().union(this.robots.b.box());
  }

  // One position for each slider.
  pose(positions) {
    for (const side of SIDES) {
      this.robots[side].bend(({ drive }) => drive.sign * positions[drive.slider] + drive.offset);
    }
  }

  // `differences` holds a list of marks for each.
  mark(differences) {
    for (const mark of this.marks) {
      if (mark.type !== "collider") mark.objects.forEach(removeMark);
    }
    this.marks = differences.flatMap((marks) => {
      const size = this.#sizeFor(marks);
      return marks.map((mark) => ({ ...mark, size, objects: this.#objectsOf(mark, size) }));
    });
    this.stage.world.updateMatrixWorld(true);
  }

  // Fill the view with the marks, from a side that shows how the two files part.
  focus() {
    const { marks } = this;
    const box = new THREE.Box3();
    for (const { objects, size, side, link } of marks) {
      const around = new THREE.Box3();
      objects.forEach((object) => around.expandByObject(object));
      if (around.isEmpty()) around.copy(this.robots[side].box([this.robots[side].links[link]]));
      if (!around.isEmpty()) box.union(around.expandByScalar(0.15 * size));
    }
    this.stage.lookAt(box);
    const [first, second] = SIDES.map((side) => marks.find((mark) => mark.side === side));
    if (first?.objects.length && second?.objects.length) this.#turnTowards(first, second);
  }

  paint({ visible, withColliders }) {
    const hasMarks = this.marks.length > 0;
    const named = new Set(this.marks.flatMap((mark) => mark.objects));
    for (const side of SIDES) {
      const robot = this.robots[side];
      const marked = this.marks.filter((mark) => mark.side === side).map((mark) => mark.link);
      robot.group.visible = visible[side];
      robot.links.forEach((link, index) => {
        const isFaded = hasMarks || withColliders;
        paintLink(link, side, isFaded, isFaded && !marked.includes(index));
        for (const collider of link.colliders) {
          paintCollider(collider, named.has(collider), hasMarks);
          collider.visible = withColliders || named.has(collider);
        }
      });
    }
  }

  #objectsOf(mark, size) {
    const robot = this.robots[mark.side];
    if (mark.type !== "collider") return addMark(mark, robot, size);
    return robot.links[mark.link].colliders.filter((collider) => collider.name === mark.name);
  }

  // About half the size of the marked links, within bounds that keep a mark readable.
  #sizeFor(marks) {
    const lengthOf = (box) => (box.isEmpty() ? 0 : box.getSize(new THREE.Vector3()).length());
    const whole = lengthOf(this.box()) || 1;
    const sizes = marks.map(({ side, link, radii }) => {
      const robot = this.robots[side];
      return radii ? 1.5 * Math.max(...radii) : lengthOf(robot.box([robot.links[link]])) / 2;
    });
    return THREE.MathUtils.clamp(Math.max(...sizes), whole / 25, whole / 6);
  }

  // A band is seen along its axis. Two other marks are seen across the line between them.
  #turnTowards(first, second) {
    const [poseA, poseB] = [first, second].map((mark) => mark.objects[0].matrixWorld);
    const column = (pose, index) => new THREE.Vector3().setFromMatrixColumn(pose, index);
    const direction = this.stage.direction;
    const facing = (line) => line.normalize().multiplyScalar(line.dot(direction) < 0 ? -1 : 1);
    const across = column(poseA, 2).cross(column(poseB, 2));
    const between = column(poseB, 3).sub(column(poseA, 3));
    const link = this.robots.b.links[second.link];
    if (second.type === "range") {
      direction.lerp(facing(column(poseB, link.type === "hinge" ? 2 : 1)), 0.85);
    } else if (second.type === "axis" && across.length() > 1e-3) {
      direction.lerp(facing(across), 0.85);
    } else if (between.length() > 1e-3 * second.size) {
      direction.lerp(direction.clone().projectOnPlane(between), 0.9);
    }
    this.stage.lookFrom(direction);
  }
}

// B is a veil over A, so where the two agree, their colours mix evenly.
function paintLink({ material, solids }, side, isFaded, isGrey) {
  material.color.set(isGrey ? FADED : COLOURS[side]);
  material.opacity = isFaded ? 0.11 : side === "a" ? 0.9 : 0.55;
  material.depthWrite = !isFaded && side === "a";
  material.side = isFaded ? THREE.FrontSide : THREE.DoubleSide;
  material.polygonOffset = side === "a";
  material.polygonOffsetFactor = material.polygonOffsetUnits = 2;
  material.needsUpdate = true;
  solids.forEach((solid) => (solid.renderOrder = SIDES.indexOf(side)));
}

// The smaller of two colliders is drawn later, so one that lies within the other still shows.
function paintCollider(collider, isNamed, hasMarks) {
  const { geometry, material } = collider;
  if (!geometry.boundingSphere) geometry.computeBoundingSphere();
  material.opacity = isNamed ? 0.7 : hasMarks ? 0.12 : 0.55;
  material.side = THREE.FrontSide;
  material.depthWrite = false;
  collider.renderOrder = (isNamed ? 3 : 2) + 1 / (1 + geometry.boundingSphere.radius);
}
