#include <algorithm>
#include <set>

#include "interpreter/report/markup.hpp"
#include "interpreter/report/sections.hpp"

namespace hoplop::report {
namespace {

constexpr std::size_t most_files = 12, longest_whole_file = 300, most_hot_lines = 40, context_lines = 2;
constexpr std::size_t longest_line = 300;
constexpr double least_percent = 1;

// The lines of one file that ran, the costliest first.
struct FileRows {
  const SourceFile* file;
  std::vector<const LineRow*> rows;
};

// The user's files come first, and then the costliest.
std::vector<FileRows> rows_by_file(const Summary& summary) {
  std::vector<FileRows> files;
  std::map<const SourceFile*, std::size_t> positions;
  for (const LineRow& row : summary.lines) {
    const auto [found, is_new] = positions.try_emplace(row.line.file, files.size());
    if (is_new) files.push_back({row.line.file});
    files[found->second].rows.push_back(&row);
  }
  std::erase_if(files, [&](const FileRows& rows) {
    return rows.file->is_bundled && summary.percent(rows.rows[0]->cost.seconds) < least_percent;
  });
  std::stable_partition(files.begin(), files.end(), [](const FileRows& rows) { return !rows.file->is_bundled; });
  files.resize(std::min(files.size(), most_files));
  return files;
}

// All of a short file of the user's; otherwise the costly lines and their neighbours.
std::set<std::size_t> lines_to_show(const Summary& summary, const FileRows& file) {
  const std::size_t count = file.file->line_starts.size() - file.file->text.ends_with('\n');
  std::set<std::size_t> shown;
  const auto show = [&](std::size_t middle, std::size_t reach) {
    for (std::size_t number = middle - std::min(reach, middle - 1); number <= std::min(middle + reach, count); ++number)
      shown.insert(number);
  };
  if (!file.file->is_bundled && count <= longest_whole_file) show(1, count);
  for (std::size_t i = 0; i < std::min(file.rows.size(), most_hot_lines); ++i)
    if (i == 0 || !file.file->is_bundled || summary.percent(file.rows[i]->cost.seconds) >= least_percent)
      show(file.rows[i]->line.number, context_lines);
  return shown;
}

std::string line_as_html(const Summary& summary, const SourceLine& line, const LineRow* row) {
  constexpr double hot_percent = 10, least_shown_percent = 0.05;
  const lops::LineCost cost = row ? row->cost : lops::LineCost();
  const double percent = summary.percent(cost.seconds), own = summary.percent(cost.own_seconds);
  const bool is_timed = percent >= least_shown_percent;
  const std::string bar = is_timed ? fmt::format(R"( style="--own:{:.1f}%;--all:{:.1f}%")", own, percent) : "";
  return fmt::format(
      R"(<tr{}><td>{}<td class="bar"{}>{}<td class="faint">{}<td class="faint">{}<td class="code">{})"
      "\n",
      (line.file->is_bundled ? own : percent) >= hot_percent ? R"( class="hot")" : "",
      is_timed ? describe_seconds(cost.seconds) : "", bar, is_timed ? fmt::format("{:.1f}%", percent) : "",
      row && row->runs > 0 ? with_commas(row->runs) : "", line.number, escaped(excerpt(line.text(), longest_line)));
}

std::string file_as_html(const Summary& summary, const FileRows& file) {
  std::map<std::size_t, const LineRow*> rows;
  for (const LineRow* row : file.rows) rows[row->line.number] = row;
  std::string html = fmt::format(R"(<h3>{}</h3><table class="script"><tr><th>time<th>share<th>runs<th>line<th>)",
                                 escaped(short_name(*file.file)));
  for (std::size_t before = 0; const std::size_t number : lines_to_show(summary, file)) {
    if (before > 0 && number > before + 1) html += R"(<tr class="gap"><td colspan="5">)";
    html += line_as_html(summary, {file.file, before = number}, rows[number]);
  }
  return html + "</table>";
}

}  // namespace

std::string script_section(const Summary& summary) {
  std::string html = R"(<section><h2>Script</h2><p class="legend"><i class="own"></i>the line's own operators )"
                     R"(<i class="inside"></i>the functions and parfor bodies that it runs. )"
                     R"(The lines of a fused operator share its time by an estimate.</p>)";
  for (const FileRows& file : rows_by_file(summary)) html += file_as_html(summary, file);
  return html + "</section>\n";
}

}  // namespace hoplop::report
