"""Every field of MuJoCo's compiled model, classed, so that nothing passes by being overlooked.

The tests fail if MuJoCo has a field that is not here, and if changing a compared number by itself
goes unnoticed.
"""

from __future__ import annotations

from fnmatch import fnmatchcase


def _fields(prefix: str, names: str) -> list[str]:
    return [prefix + name for name in names.split()]


COMPARED = (
    *_fields("", "qpos0 qpos_spring exclude_signature tree_sleep_policy"),
    *_fields("body_", "parentid mocapid pos quat ipos iquat mass inertia gravcomp"),
    *_fields("jnt_", "type bodyid limited actfrclimited actgravcomp solref solimp pos axis"),
    *_fields("jnt_", "stiffness stiffnesspoly springyield range actfrcrange margin"),
    *_fields("dof_", "solref solimp frictionloss armature damping dampingpoly"),
    *_fields("geom_", "type contype conaffinity condim bodyid dataid priority solref solimp size"),
    *_fields("geom_", "pos quat friction margin gap surfacevel adhesion fluid"),
    *_fields("site_", "type bodyid dataid size pos quat"),
    *_fields("mesh_", "vert face graph"),
    *_fields("hfield_", "size nrow ncol data"),
    *_fields("pair_", "dim geom1 geom2 solref solreffriction solimp margin gap adhesion friction"),
    *_fields("eq_", "type obj1id obj2id objtype active0 solref solimp data"),
    *_fields("tendon_", "type tensionref limited actfrclimited solref_lim solimp_lim solref_fri"),
    *_fields("tendon_", "solimp_fri range actfrcrange margin stiffness stiffnesspoly damping"),
    *_fields("tendon_", "dampingpoly armature frictionloss lengthspring springyield length0"),
    *_fields("wrap_", "type objid prm capstan"),
    *_fields("actuator_", "trntype dyntype gaintype biastype ctrlspec actnum trnid cranklength"),
    *_fields("actuator_", "dynprm gainprm biasprm actlimited actrange actearly history delay"),
    *_fields("actuator_", "damping dampingpoly armature group forcelimited forcerange ctrllimited"),
    *_fields("actuator_", "ctrlrange gear acc0 lengthrange"),
    *_fields("sensor_", "type objtype objid reftype refid intprm dim cutoff noise history delay"),
    *_fields("sensor_", "interval"),
    *_fields("opt.", "timestep impratio tolerance ls_tolerance noslip_tolerance ccd_tolerance"),
    *_fields("opt.", "sleep_tolerance gravity wind magnetic density viscosity o_margin o_solref"),
    *_fields("opt.", "o_solimp o_friction integrator cone jacobian solver iterations"),
    *_fields("opt.", "ls_iterations noslip_iterations ccd_iterations disableflags enableflags"),
    *_fields("opt.", "disableactuator sdf_iterations fricmix solmix"),
)

#: Functions of compared fields: sizes, addresses, sparsity, bounding volumes, constants at qpos0.
DERIVED = (
    *_fields("n", "q v u actuator out a body bvh bvhstatic bvhdynamic oct jnt tree M B C D geom"),
    *_fields("n", "site mesh* hfield* pair exclude eq tendon Jten wrap cap Jtenslip sensor mocap"),
    *_fields("n", "plastic Jmom gravcomp emax polygonmax sensordata history buffer"),
    *_fields("", "flg_gravcomp flg_surfacevel flg_adhesion buffer signature stat cap_tendonid"),
    *_fields("", "bvh_* oct_* B_* M_* D_* map?2? ten_J_* pair_signature hfield_adr"),
    *_fields("body_", "rootid weldid jntnum jntadr dofnum dofadr treeid geomnum geomadr simple"),
    *_fields("body_", "sameframe subtreemass invweight0 margin contype conaffinity bvhadr bvhnum"),
    *_fields("jnt_", "qposadr dofadr actuatorid plasticadr"),
    *_fields("dof_", "bodyid jntid parentid treeid Madr simplenum invweight0 M0 length"),
    *_fields("tree_", "bodyadr bodynum dofadr dofnum"),
    *_fields("", "geom_sameframe geom_aabb geom_rbound site_sameframe"),
    *_fields("mesh_", "vertadr vertnum faceadr facenum bvhadr bvhnum octadr octnum graphadr hull*"),
    *_fields("mesh_", "extrema scale pos quat poly*"),
    *_fields("tendon_", "adr num capadr capnum slipadr actuatorid plasticadr treenum treeid"),
    *_fields("tendon_", "invweight0"),
    *_fields("actuator_", "ctrladr ctrlnum outadr outnum actadr historyadr length0"),
    *_fields("sensor_", "datatype needstage adr historyadr"),
)

#: Appearance, names, keyframes, memory sizes and data for users' own code. With a rangefinder,
#: transparency decides which geoms are compared as its targets.
COSMETIC = (
    *_fields("n", "cam light skin* tex texdata mat numeric* text textdata tuple* key user* names"),
    *_fields("n", "names_map paths jmax conmax arena"),
    *_fields("", "vis cam_* light_* skin_* tex_* mat_* numeric_* text_* tuple_* key_* name_*"),
    *_fields("", "names names_map paths *_user opt.sdf_initpoints hfield_pathadr jnt_group"),
    *_fields("geom_", "matid group castshadow rgba"),
    *_fields("site_", "matid group rgba"),
    *_fields("tendon_", "matid group width rgba"),
    *_fields("mesh_", "normal* texcoord* facenormal facetexcoord pathadr"),
)

#: Physics that makes the verdict `undecided`.
UNSUPPORTED = tuple(_fields("", "nflex* flex* nefmCvert efmC_perm nJfe nplugin* plugin* *_plugin"))


def class_of(field: str) -> str | None:
    """The class of a field of `mjModel`, or of `mjOption` when written as `opt.NAME`."""
    for name, patterns in (
        ("compared", COMPARED),
        ("unsupported", UNSUPPORTED),
        ("cosmetic", COSMETIC),
        ("derived", DERIVED),
    ):
        if any(fnmatchcase(field, pattern) for pattern in patterns):
            return name
    return None
