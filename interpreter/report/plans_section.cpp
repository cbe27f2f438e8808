#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "interpreter/report/markup.hpp"
#include "interpreter/report/plan_svg.hpp"
#include "interpreter/report/sections.hpp"

namespace hoplop::report {
namespace {

using lops::Lop;

constexpr std::size_t most_nodes = 60;

struct PlanCost {
  const lops::PlanRecord* plan;
  double seconds = 0;
  Index runs = 0;
};

class PlansWriter {
 public:
  explicit PlansWriter(const Summary& summary) : summary_(summary) {
    for (const lops::SiteCost& site : summary.profile.sites)
      if (site.lop) sites_[site.lop] = &site;
  }

  std::string html() const {
    constexpr std::size_t most_plans = 6;
    constexpr double least_percent = 2;
    std::vector<PlanCost> plans;
    for (const lops::PlanRecord& plan : lops::recorded_plans())
      if (const PlanCost cost = cost_of(plan); cost.runs > 0) plans.push_back(cost);
    std::ranges::stable_sort(plans, std::greater(), &PlanCost::seconds);
    std::string html =
        R"(<section><h2>Costliest plans</h2><p class="legend"><i class="cp"></i>CP: in the driver's process )"
        R"(<i class="mpi"></i>MPI: on all ranks. A frame holds operators that run fused.</p>)";
    for (std::size_t i = 0; i < std::min(plans.size(), most_plans); ++i)
      if (i == 0 || summary_.percent(plans[i].seconds) >= least_percent) html += plan_as_html(plans[i]);
    return html + "</section>\n";
  }

 private:
  const lops::SiteCost& site_of(const Lop& lop) const {
    static const lops::SiteCost none;
    const auto found = sites_.find(&lop);
    return found == sites_.end() ? none : *found->second;
  }

  PlanCost cost_of(const lops::PlanRecord& plan) const {
    PlanCost cost{&plan};
    for (const Lop* lop : operators_of(plan)) {
      cost.seconds += site_of(*lop).seconds;
      cost.runs = std::max(cost.runs, site_of(*lop).calls);
    }
    return cost;
  }

  // The costliest, up to a size that can still be read.
  std::set<const Lop*> choose_operators(std::vector<const Lop*> all) const {
    std::ranges::stable_sort(all, std::greater(), [&](const Lop* lop) { return site_of(*lop).seconds; });
    std::set<const Lop*> chosen;
    for (std::size_t nodes = 0; const Lop* lop : all) {
      nodes += lop->fused && lop->fused->members.size() <= most_nodes ? lop->fused->members.size() : 1;
      if (nodes > most_nodes) break;
      chosen.insert(lop);
    }
    return chosen;
  }

  // A scalar site's time is that of its whole line, and so says nothing about its first operator.
  GroupCost cost_of(const lops::SiteCost& site) const {
    constexpr double least_percent = 0.5, hot_percent = 10;
    const double percent = summary_.percent(site.seconds);
    if (site.name == lops::scalar_site || percent < least_percent) return {};
    return {fmt::format("{:.0f}% of the run", percent), percent >= hot_percent};
  }

  std::string plan_as_html(const PlanCost& cost) const {
    constexpr std::size_t longest_rules = 200;
    const std::vector<const Lop*> all = operators_of(*cost.plan);
    const std::set<const Lop*> shown = choose_operators(all);
    PlanGraph graph = graph_of(
        *cost.plan, [&](const Lop& lop) { return shown.contains(&lop); }, most_nodes);
    std::vector<GroupCost> costs;
    for (PlanGraph::Group& group : graph.groups) {
      const lops::SiteCost& site = site_of(*group.lop);
      if (site.calls > 0) group.on_ranks = site.on_ranks;  // The real inputs have the last word.
      costs.push_back(cost_of(site));
    }
    std::string notes;
    if (const std::set rules(cost.plan->rules.begin(), cost.plan->rules.end()); !rules.empty())
      notes = excerpt(fmt::format("Rewrites: {}. ", fmt::join(rules, ", ")), longest_rules);
    if (shown.size() < all.size())
      notes += fmt::format("Only the costliest {} of {} operators are drawn.", shown.size(), all.size());
    return fmt::format(R"(<h3>{} <small>{}, {:.1f}%, {} run{}</small></h3><p class="faint">{}</p><figure>{}</figure>)",
                       escaped(graph.title), describe_seconds(cost.seconds), summary_.percent(cost.seconds),
                       with_commas(cost.runs), cost.runs == 1 ? "" : "s", escaped(notes), plan_as_svg(graph, costs));
  }

  const Summary& summary_;
  std::map<const Lop*, const lops::SiteCost*> sites_;
};

}  // namespace

std::string plans_section(const Summary& summary) { return PlansWriter(summary).html(); }

}  // namespace hoplop::report
