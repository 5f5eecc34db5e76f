"""A run's features, densities and classifier, in sentences for a paper."""

from collections.abc import Iterator, Sequence

from klgui.classifiers.recipe import Recipe
from klgui.core.presets import PRESET, PRESETS
from klgui.core.text import counted, listed
from klgui.densities.histogram import BINS, DIMENSION_BINS, TAIL, usual_bins
from klgui.densities.mixture import usual_components
from klgui.evaluation.methods import PARAMETERS
from klgui.evaluation.results import RunResult
from klgui.features.extractor import Extractor
from klgui.features.pretrained.weights import PRETRAINED, REPOSITORY
from klgui.measures.catalogue import directed

YUCEL, VASCONCELOS = "Yücel et al., 2019", "Vasconcelos et al., 2004"
WILLIAMS = "Williams and Seeger, 2001"

_MEASURES = {
    "kl": "the Kullback-Leibler (KL) divergence",
    "js": "the Jensen-Shannon divergence",
    "emd": "the earth mover's distance",
    "kl-root": "the square root of the symmetric KL divergence",
    "diffusion": "the diffusion distance",
    "euclidean": "the squared Euclidean distance",
    "linear": "a linear kernel",
    "poly2": "a quadratic kernel",
}
_DIRECTIONS = {
    "sample-class": " of the sample from the class",
    "class-sample": " of the class from the sample",
    "symmetric": ", taken both ways",
}
# Settings that the sentences speak of. Any other that was given is listed.
_TOLD = {
    *("preset", "features", "dimensions", "density", "measure", "classifier", "pretrained", "order", "path"),
    *("bins", "binning", "dimension_bins", "smoothing", "direction", "approximation", "alpha", "scoring"),
    *("neighbours", "gamma", "C", "kernel", "landmarks", "occlusion", "occluder"),
}


def method_sentences(result: RunResult, noun: str) -> Iterator[str]:
    """`noun` is what one sample is called."""
    chosen, views = result.parameters, result.method.views if result.method else ()
    if preset := PRESETS.get(str(result.description.settings.get(PRESET.key))):
        yield f"Unless stated otherwise, the settings followed {preset.title.partition(':')[0]}."
    if not views:
        yield f"Each {noun} was classified by the method “{result.title}”."
    elif result.view_shares():
        yield from _fused(result, views, noun)
    else:
        yield _features(views[0].extractor, views[0].density_name, noun)
        yield from _density(views[0], chosen["classifier"], noun)
        yield _decision(result, views[0], noun)
    if landmarks := max((tuned.get("landmarks") or 0 for tuned in result.chosen()), default=0):
        yield (
            f"The kernel was approximated by the Nyström method ({WILLIAMS}), from "
            f"{landmarks:,} landmarks among the training samples; all the training samples entered the fit."
        )
    given = [
        f"{parameter.title} = {result.description.settings[parameter.key]}"
        for parameter in PARAMETERS
        if parameter.key in result.description.settings and parameter.key in chosen.keys() - _TOLD
    ]
    if given:
        yield f"Further settings were: {'; '.join(given)}."
    if len(result.branchings) > 1:
        count = len(result.branchings)
        stages = "; ".join(" or ".join(fork.choices) for fork in result.branchings) if count <= 6 else ""
        yield (
            f"Classes were decided down a tree in {count} stages ({YUCEL}), each with its own classifier"
            f"{f' ({stages})' * (0 < len(stages) < 300)}, and scored end to end."
        )
    if share := chosen.get("occlusion"):
        look = {"texture": "textured"}.get(chosen["occluder"], chosen["occluder"])
        yield f"A {look} rectangle at a random place hid {share:.0%} of each test image."


def _fused(result: RunResult, views: Sequence[Recipe], noun: str) -> Iterator[str]:
    """Only the views that took part: some drop out where bags are too small."""
    used = [title for title, share in result.view_shares().items() if share]
    yield f"Every {noun} was compared with the training samples in {counted(len(used), 'view')}."
    alike: dict[str, list[str]] = {}
    for view in views:
        if view.title in used:
            alike.setdefault(_view_in_brief(view), []).append(f"“{view.title}”")
    for how, titles in alike.items():
        yield f"{listed(titles, 16)}{' each' * (len(titles) > 1)} used {how}."
    for view in views:
        if view.density_name == PRETRAINED.key and view.title in used:
            yield (
                f"One view was the description by the pretrained network DINOv2-small ({REPOSITORY}), "
                "whose weights were not changed."
            )
    yield (
        f"The views' divergences were added, with weights learned on the training part, into one divergence "
        f"kernel (extending {VASCONCELOS}) for a least-squares support vector machine."
    )


def _view_in_brief(view: Recipe) -> str:
    name, count = view.density_name, len(view.extractor.dimensions)
    bins = BINS.read(view.settings) or usual_bins(count, name == "joint-histogram")
    what = {
        "histogram": f"histograms of {bins} bins",
        "joint-histogram": f"a joint histogram with {bins} bins per feature",
        "gaussian": "one Gaussian",
        "mixture": "a Gaussian mixture",
        "fisher": "a Fisher vector of local image patches",
        "holistic": "all the pixels as one vector",
        "series": "statistics of the values in their order",
    }.get(name, "a vector of features")
    return f"{what} and {_measure_name(view)}" if view.measure else what


def _measure_name(view: Recipe) -> str:
    declared = view.measure
    return _MEASURES.get(declared.name, f"the measure “{declared.title}”") if declared else ""


def _features(extractor: Extractor, density: str, noun: str) -> str:
    count = len(extractor.dimensions)
    if density == "holistic":
        return f"Each {noun} was taken whole, as one vector of its pixels."
    if density == PRETRAINED.key:
        return f"Each {noun} was described by the pretrained network DINOv2-small ({REPOSITORY})."
    if extractor.feature == "pixels":
        return f"The features were the values of each pixel ({listed(d.name for d in extractor.dimensions)})."
    if extractor.feature == "dct":
        return f"The features were {count} discrete cosine transform coefficients of 8 × 8 pixel windows."
    names = listed((f"{d.caption} ({d.unit})" if d.unit else d.caption for d in extractor.dimensions), 12)
    if extractor.feature == "observables":
        return f"The features were {counted(count, 'variable')} per observation: {names}."
    what = extractor.declaration.sentence
    return f"The features, {count} in all, gave {what[0].lower()}{what[1:]}"


def _density(view: Recipe, classifier: str, noun: str) -> Iterator[str]:
    extractor, settings, name = view.extractor, view.settings, view.density_name
    whose = "Each class" if classifier in ("likelihood", "bayes") else f"Each {noun}"
    if name in ("histogram", "joint-histogram"):
        yield from _histograms(view, whose)
    elif name == "mixture":
        count = settings.get("components") or usual_components(extractor)
        yield f"{whose} was modelled by a mixture of {count} Gaussians with diagonal covariance."
    elif name == "gaussian":
        yield f"{whose} was modelled by one Gaussian with {settings['covariance']} covariance."
    elif name not in ("holistic", PRETRAINED.key):
        what = view.density.sentence
        yield f"Their representation was “{view.density.title}”: {what[0].lower()}{what[1:]}"


def _histograms(view: Recipe, whose: str) -> Iterator[str]:
    extractor, settings, joint = view.extractor, view.settings, view.density_name == "joint-histogram"
    bins = BINS.read(settings) or usual_bins(len(extractor.dimensions), joint)
    own = dict(part.rsplit(":", 1) for part in DIMENSION_BINS.read(settings).split(",") if ":" in part)
    sizes = [f"{number.strip()} bins for {name.strip()}" for name, number in own.items()]
    if len(own) < len(extractor.dimensions):
        sizes.append(f"{bins} bins {'for the others' if own else 'per feature'}")
    known = [extractor.support(place) is not None for place in range(len(extractor.dimensions))]
    learned = f"the {100 * TAIL:g}% to {100 * (1 - TAIL):g}% quantiles of the training data"
    span = "each feature's fixed range" if all(known) else learned
    span += " where no range was set" if any(known) and not all(known) else ""
    how = "holding equal shares of the data" if settings["binning"] == "quantile" else "of equal width"
    what = "one joint histogram" if joint else "one histogram per feature"
    yield f"{whose} was summarised by {what}, with {listed(sizes, 12)}, {how}."
    yield f"The bins spanned {span}{'' if all(known) else ', and values beyond fell into the end bins'}."


def _decision(result: RunResult, view: Recipe, noun: str) -> str:
    chosen, declared = result.parameters, view.measure
    measure = _measure_name(view)
    if chosen["classifier"] == "nearest-class" and declared and not declared.symmetric:
        measure += _DIRECTIONS[chosen.get("direction") or "sample-class"] * (declared.name == "kl")
    elif chosen["classifier"] == "svm" and declared and not declared.symmetric:
        measure += _DIRECTIONS["symmetric"]
    if chosen.get("approximation"):
        measure += f" (approximation: {chosen['approximation']})"
    if view.density_name == "histogram" and len(view.extractor.dimensions) > 1:
        measure += ", summed over the features"
    added, smoothed = chosen.get("smoothing"), ""
    if added and chosen["classifier"] in ("nearest-class", "bayes"):
        own = declared and directed(declared, chosen.get("direction") or "sample-class").divides_by[0]
        whose = "every" if own else "a class"
        smoothed = f" A count of {added:g} was added to each bin of {whose} histogram."
    elif added and declared and declared.needs_smoothing:
        smoothed = f" A count of {added:g} was added to each bin."
    if weighting := chosen.get("weighting"):
        smoothed += f" Each {'observation' if weighting == 'rows' else noun} weighed the same in its class."
    match chosen["classifier"]:
        case "nearest-class":
            how = f"took the class whose pooled training histograms were nearest by {measure} ({YUCEL})"
        case "bayes":
            by_event = chosen["scoring"] == "event"
            how = (
                f"was classified by updating a posterior over the classes at every observation, with memory "
                f"α = {chosen['alpha']:g} ({YUCEL}), and "
                + ("every observation was scored" if by_event else "took the class that led most often")
            )
        case "svm":
            how = f"was classified by support vector machines based on {measure}, after {VASCONCELOS}; "
            how += _tuning(result)
        case "likelihood":
            how = f"took the class under whose mixture it was most likely ({VASCONCELOS})"
        case "knn":
            how = f"took the vote of its {chosen['neighbours']} nearest training samples by {measure}"
        case "vote":
            how = "was classified by a vote of its windows, each for the class with the most similar ones"
        case "one-class":
            how = "was scored by how far it and its most unusual windows lay from the good training samples"
        case other:
            how = f"was classified by “{other}”"
    return f"Each test {noun} {how}.{smoothed}"


def _tuning(result: RunResult) -> str:
    chosen, names = result.parameters, {"C": "the penalty C"}
    if chosen["measure"] not in ("linear", "poly2"):
        names["gamma"] = "the kernel's scale"
    fixed = [f"{name} was {chosen[key]:g}" for key, name in names.items() if chosen[key]]
    free = [name for key, name in names.items() if not chosen[key]]
    tuned = f"{' and '.join(free)} {'were' if free[1:] else 'was'} tuned within the training part"
    return " and ".join([*fixed, *[tuned] * bool(free)])
