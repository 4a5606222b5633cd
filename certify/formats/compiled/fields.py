"""Every field of MuJoCo's compiled model, classed by name, so that none is overlooked.

The lists cover every version from 3.8 to 4.2. The tests fail if the installed one has a field that
is not here, and if changing a compared number by itself goes unnoticed. `novelty` guards users
whose MuJoCo is newer.
"""

from __future__ import annotations


def _fields(prefix: str, names: str) -> list[str]:
    return [prefix + name for name in names.split()]


COMPARED = (
    *_fields("", "qpos0 narena qpos_spring tree_sleep_policy exclude_signature"),
    *_fields("body_", "parentid mocapid pos quat ipos iquat mass inertia gravcomp"),
    *_fields("jnt_", "type bodyid limited actfrclimited actgravcomp solref solimp pos axis"),
    *_fields("jnt_", "stiffness stiffnesspoly springyield range actfrcrange margin"),
    *_fields("dof_", "solref solimp frictionloss armature damping dampingpoly length"),
    *_fields("geom_", "type contype conaffinity condim bodyid dataid priority solref solimp size"),
    *_fields("geom_", "pos quat friction margin gap surfacevel adhesion fluid solmix"),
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
    *_fields("n", "site mesh meshvert meshnormal meshtexcoord meshface meshgraph meshhullvert"),
    *_fields("n", "meshhullblk meshpoly meshpolyvert meshpolymap hfield hfielddata pair exclude"),
    *_fields("n", "eq tendon Jten wrap cap Jtenslip sensor mocap plastic Jmom gravcomp emax"),
    *_fields("n", "polygonmax meshdegmax sensordata history buffer"),
    *_fields("flg_", "gravcomp surfacevel adhesion"),
    *_fields("", "stat buffer B_rownnz B_rowadr B_colind M_rownnz M_rowadr M_colind mapM2M"),
    *_fields("", "D_rownnz D_rowadr D_diag D_colind mapM2D mapD2M signature site_sameframe"),
    *_fields("", "hfield_adr pair_signature cap_tendonid"),
    *_fields("body_", "rootid weldid jntnum jntadr dofnum dofadr treeid geomnum geomadr simple"),
    *_fields("body_", "sameframe subtreemass invweight0 margin contype conaffinity bvhadr bvhnum"),
    *_fields("bvh_", "depth child nodeid aabb"),
    *_fields("oct_", "depth child aabb coeff"),
    *_fields("jnt_", "qposadr dofadr actuatorid plasticadr"),
    *_fields("dof_", "bodyid jntid parentid treeid Madr simplenum invweight0 M0"),
    *_fields("tree_", "bodyadr bodynum dofadr dofnum"),
    *_fields("geom_", "sameframe aabb rbound"),
    *_fields("mesh_", "vertadr vertnum faceadr facenum bvhadr bvhnum octadr octnum graphadr"),
    *_fields("mesh_", "hullvertadr extrema hullblk hulledge_vert hulledge_id scale pos quat"),
    *_fields("mesh_", "polynum polyadr polynormal polyvertadr polyvertnum polyvert polymapadr"),
    *_fields("mesh_", "polymapnum polymap"),
    *_fields("tendon_", "adr num capadr capnum slipadr actuatorid plasticadr treenum treeid"),
    *_fields("tendon_", "invweight0"),
    *_fields("ten_", "J_rownnz J_rowadr J_colind"),
    *_fields("actuator_", "ctrladr ctrlnum outadr outnum actadr historyadr length0"),
    *_fields("sensor_", "datatype needstage adr historyadr"),
)

#: Appearance, names, keyframes and data for users' own code. With a rangefinder, transparency
#: decides which geoms are compared as its targets. A sensor that reads a camera is unsupported.
COSMETIC = (
    *_fields("n", "cam light skin skinvert skintexvert skinface skinbone skinbonevert tex texdata"),
    *_fields("n", "mat numeric numericdata text textdata tuple tupledata key names paths jmax"),
    *_fields("n", "conmax userdata"),
    *_fields("nuser_", "body jnt geom site cam tendon actuator sensor"),
    *_fields("", "vis names paths nnames_map body_user hfield_pathadr actuator_user sensor_user"),
    *_fields("", "names_map opt.sdf_initpoints"),
    *_fields("jnt_", "group user"),
    *_fields("geom_", "matid group castshadow user rgba"),
    *_fields("site_", "matid group user rgba"),
    *_fields("cam_", "mode bodyid targetbodyid pos quat poscom0 pos0 mat0 projection fovy ipd"),
    *_fields("cam_", "resolution output sensorsize intrinsic distortion user"),
    *_fields("light_", "mode bodyid targetbodyid type texid castshadow bulbradius intensity range"),
    *_fields("light_", "active pos dir poscom0 pos0 dir0 attenuation cutoff softness exponent"),
    *_fields("light_", "ambient diffuse specular"),
    *_fields("mesh_", "normaladr normalnum texcoordadr texcoordnum normal texcoord facenormal"),
    *_fields("mesh_", "facetexcoord pathadr"),
    *_fields("skin_", "matid group rgba inflate vertadr vertnum texcoordadr faceadr facenum"),
    *_fields("skin_", "boneadr bonenum vert texcoord face bonevertadr bonevertnum bonebindpos"),
    *_fields("skin_", "bonebindquat bonebodyid bonevertid bonevertweight pathadr"),
    *_fields("tex_", "type colorspace height width nchannel adr data pathadr contenttypeadr"),
    *_fields("mat_", "texid texuniform texrepeat emission specular shininess reflectance metallic"),
    *_fields("mat_", "roughness rgba"),
    *_fields("tendon_", "matid group width user rgba"),
    *_fields("numeric_", "adr size data"),
    *_fields("text_", "adr size data"),
    *_fields("tuple_", "adr size objtype objid objprm"),
    *_fields("key_", "time qpos qvel act mpos mquat ctrl plastic"),
    *_fields("name_", "bodyadr jntadr geomadr siteadr camadr lightadr flexadr meshadr skinadr"),
    *_fields("name_", "hfieldadr texadr matadr pairadr excludeadr eqadr tendonadr actuatoradr"),
    *_fields("name_", "sensoradr numericadr textadr tupleadr keyadr pluginadr"),
)

#: Physics that makes the verdict `undecided`.
UNSUPPORTED = (
    *_fields("n", "flex flexnode flexvert flexedge flexelem flexelemdata flexstiffness"),
    *_fields("n", "flexbending efmCvert flexelemedge flexshelldata flexcell flexcagevert"),
    *_fields("n", "flextexcoord Jfe plugin pluginattr pluginstate"),
    *_fields("flex_", "contype conaffinity condim priority solref solimp friction margin gap"),
    *_fields("flex_", "selfcollide activelayers adhesion adhesionside ipc dim matid group interp"),
    *_fields("flex_", "cellnum celladr cagevertadr nodeadr nodenum vertadr vertnum edgeadr"),
    *_fields("flex_", "edgenum elemadr elemnum elemdataadr stiffnessadr elemedgeadr bendingadr"),
    *_fields("flex_", "plasticadr plasticmode shellnum shelldataadr texcoordadr nodebodyid"),
    *_fields("flex_", "vertbodyid vertcell cellempty cagediag vertnode vertweight edge edgeflap"),
    *_fields("flex_", "elem elemtexcoord elemedge elemlayer shell vert vert0 node node0 radius"),
    *_fields("flex_", "size stiffness bending damping yield edgestiffness edgedamping"),
    *_fields("flex_", "edgeequality rigid centered flatskin bvhadr bvhnum rgba texcoord"),
    *_fields("flexedge_", "length0 invweight0 rigid J_rownnz J_rowadr J_colind"),
    *_fields("", "efmC_perm plugin body_plugin geom_plugin flexvert_weight0 flexelem_weight0"),
    *_fields("", "actuator_plugin sensor_plugin"),
    *_fields("n", "Jfv efm0L efm0dof flexevpair"),
    *_fields("efm0_", "L L_colind L_rowadr L_rownnz dofid"),
    *_fields("flex_", "bandwidth evpair evpairadr evpairnum internal passive solmix vertedge"),
    *_fields("flex_", "vertedgeadr vertedgenum vertmetric"),
    *_fields("flexvert_", "J_colind J_rowadr J_rownnz"),
    *_fields("plugin_", "stateadr statenum attr attradr"),
)

CLASSES = {
    "compared": COMPARED,
    "derived": DERIVED,
    "cosmetic": COSMETIC,
    "unsupported": UNSUPPORTED,
}


def class_of(field: str) -> str | None:
    """The class of a field of `mjModel`, or of `mjOption` when written as `opt.NAME`."""
    return next((name for name, members in CLASSES.items() if field in members), None)
