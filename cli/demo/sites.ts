export interface DemoSite {
  name: string;
  /** Maps each path to the title of its page, followed by the paragraphs. */
  pages: Record<string, string[]>;
}

/** These four sites describe a village by the sea. Links between them name a site by its key here. */
export const SITES: Record<string, DemoSite> = {
  birds: {
    name: 'Hedgerow Birds',
    pages: {
      '/': [
        'Hedgerow Birds',
        'Notes on the birds between the church and the sea wall: [rooks](/rooks), [jackdaws](/jackdaws), [swifts](/swifts), [wrens](/wrens) and [oystercatchers](/oystercatchers).',
        'The best way to meet them all is the [elm lane walk](walks/elm-lane), early in the day.',
      ],
      '/rooks': [
        'Rooks and their rookery',
        'Rooks nest together in the tops of tall trees, and the colony is called a rookery. No bird is in charge of it. Each pair mends its own nest in February, often with twigs taken from next door.',
        'An adult has a bare, pale face, which tells it from a crow. In winter the flocks feed with [jackdaws](/jackdaws) and bury acorns and [walnuts](garden/walnut) for later.',
      ],
      '/jackdaws': [
        'Jackdaws',
        'The smallest of our crows has a grey hood and a silver eye. Jackdaws pair for life and nest in holes: a hollow ash, the church tower or an unswept chimney.',
        'At dusk they join the [rooks](/rooks) and tumble over the roost before they settle.',
      ],
      '/swifts': [
        'Swifts',
        'Swifts arrive in May and are gone by the middle of August. They feed, drink and even sleep on the wing, and land only to nest under the eaves.',
        'On warm evenings they race screaming round the [harbour](walks/harbour).',
      ],
      '/wrens': [
        'Wrens',
        'A wren weighs as much as a coin and sings as loudly as a kettle. The male builds several domes of moss, and the female picks one to line with feathers.',
        'A thick [hedge](garden/hedge) gives them spiders to eat and shelter from the frost.',
      ],
      '/oystercatchers': [
        'Oystercatchers',
        'Black and white, with a bill like a carrot, oystercatchers follow the falling tide across the mud. They hammer or prise open cockles and mussels.',
        'Look for them beyond the [tide pools](walks/tide-pools), and keep off the shingle while they have eggs.',
      ],
    },
  },
  garden: {
    name: 'The Walled Garden',
    pages: {
      '/': [
        'The Walled Garden',
        'Half an acre out of the salt wind. We grow [apples](/apples), [rhubarb](/rhubarb) and one old [walnut tree](/walnut), keep a [hedge](/hedge), and feed it all with [compost](/compost).',
        'What we pick goes to the [Harbour Kitchen](kitchen/).',
      ],
      '/apples': [
        'Pruning apple trees',
        'Prune apples in winter, when the shape of the tree is plain. Take out dead and crossing wood first, and aim for an open goblet that lets in light and air.',
        'Windfalls will not keep, so turn them into [apple crumble](kitchen/crumble) the same week.',
      ],
      '/rhubarb': [
        'Forcing rhubarb',
        'Cover a strong crown with a tall pot in January. In the dark the stalks grow long, pink and sweet in about eight weeks. Let that plant rest the next year.',
        'Eat only the stalks, perhaps as [jam](kitchen/jam). The leaves belong on the [compost heap](/compost).',
      ],
      '/walnut': [
        'The walnut tree',
        'A walnut is planted for grandchildren. Gather the nuts in October as the green husks split, and wear gloves, because the juice stains for weeks.',
        'The [rooks](birds/rooks) that nest across the lane take their share, and the nuts they forget come up all over the lawn.',
      ],
      '/hedge': [
        'Laying a hedge',
        'Cut each hawthorn stem most of the way through, bend it over, and weave it between hazel stakes. It sprouts from the base and grows thick enough to hold sheep.',
        'Finish before March, when [wrens](birds/wrens) and blackbirds begin to nest.',
      ],
      '/compost': [
        'Making compost',
        'Mix green waste with as much straw or cardboard, keep it as damp as a wrung sponge, and turn it twice. In a year it is dark and smells of woodland.',
        'Seaweed from the [beach after a storm](walks/tide-pools) speeds it up.',
      ],
    },
  },
  kitchen: {
    name: 'Harbour Kitchen',
    pages: {
      '/': [
        'Harbour Kitchen',
        'Plain recipes for hungry walkers: [soda bread](/bread), [mussels in cider](/mussels), [leek soup](/soup), [apple crumble](/crumble) and [rhubarb jam](/jam).',
        'Fruit and vegetables come from [the Walled Garden](garden/).',
      ],
      '/bread': [
        'Soda bread',
        'Stir 500 g of flour, a teaspoon of salt and one of bicarbonate of soda into 400 ml of buttermilk. Do not knead. Cut a deep cross and bake for 40 minutes at 200 °C.',
        'Eat it warm with [soup](/soup), or carry it to the [lighthouse](walks/lighthouse).',
      ],
      '/mussels': [
        'Mussels in cider',
        'Scrub the mussels, and throw away any that stay open when tapped. Soften a shallot in butter, add a glass of dry cider, and steam them under a lid for four minutes.',
        'Buy them at the [harbour](walks/harbour), and leave the wild ones to the [oystercatchers](birds/oystercatchers).',
      ],
      '/soup': [
        'Leek and potato soup',
        'Sweat three leeks in butter until they are soft but not brown. Add two potatoes and a litre of stock, simmer for twenty minutes, and mash or blend.',
        'It stays hot in a flask for a whole winter morning on [elm lane](walks/elm-lane).',
      ],
      '/crumble': [
        'Apple and walnut crumble',
        'Rub 100 g of butter into 175 g of flour, then add brown sugar and a handful of chopped [walnuts](garden/walnut). Heap it on sliced [apples](garden/apples) and bake until the juice bubbles at the edge.',
        'Serve with cold cream or crème fraîche.',
      ],
      '/jam': [
        'Rhubarb and ginger jam',
        'Leave chopped [rhubarb](garden/rhubarb) overnight under its own weight of jam sugar, with grated ginger and a lemon. Boil hard until a drop wrinkles on a cold saucer.',
        'It is best on yesterday’s [soda bread](/bread), toasted.',
      ],
    },
  },
  walks: {
    name: 'Coast Walks',
    pages: {
      '/': [
        'Coast Walks',
        'Five short walks from the village green: [elm lane](/elm-lane), [the harbour](/harbour), [the tide pools](/tide-pools), [the lighthouse](/lighthouse) and [the dunes by night](/dunes).',
        'Take boots, a tide table and the notes from [Hedgerow Birds](birds/).',
      ],
      '/elm-lane': [
        'Elm lane',
        'Three level kilometres, muddy after rain. Pass the door of [the Walled Garden](garden/) and follow the noise: sixty pairs of [rooks](birds/rooks) nest in the last tall elms of the parish.',
        'Come in March, before the leaves hide them, and wear a hat.',
      ],
      '/harbour': [
        'Round the harbour',
        'Half an hour on cobbles, past the net lofts and the lifeboat shed. The boats land crab and [mussels](kitchen/mussels) two hours either side of high water.',
        'The bench at the end of the pier catches the last of the sun.',
      ],
      '/tide-pools': [
        'The tide pools',
        'Set out an hour before low tide. Each pool is a small world of anemones, limpets, blennies and hermit crabs. Keep your shadow off the water, and put every stone back as it lay.',
        'The sea returns from behind the reef, so turn home when the [oystercatchers](birds/oystercatchers) do.',
      ],
      '/lighthouse': [
        'To the lighthouse',
        'Eight kilometres along the cliff, with one steep climb through the gorse. Seals haul out on the rocks below the lamp, which flashes twice every ten seconds.',
        'There is no café, so pack [bread](kitchen/bread) and cheese.',
      ],
      '/dunes': [
        'The dunes by night',
        'Choose a clear night with no moon, and give your eyes twenty minutes to open. In late summer the Milky Way stands over the sea, and the waves sometimes glow with plankton.',
        'Steer home by the beam of the [lighthouse](/lighthouse).',
      ],
    },
  },
};
