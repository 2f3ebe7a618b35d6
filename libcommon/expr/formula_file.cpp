#include "expr/formula_file.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "expr/scope.hpp"

namespace coldfield::expr {
namespace {

// Calls visit(statement, line) for the text between line ends and semicolons, less comments.
template <class Visit>
void for_each_statement(std::string_view text, Visit visit) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (int line = 1; !text.empty(); ++line) {
    const std::size_t end = std::min(text.find_first_of("\r\n\x1a"), text.size());
    const std::string_view whole = text.substr(0, end);
    for (const std::string& statement :
         split(whole.substr(0, std::min(whole.find('#'), whole.find("//"))), ';'))
      visit(statement, line);
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
}

// The name before a single =, or nothing.
std::string defined_name(const std::string& statement) {
  const std::size_t sign = statement.find('=');
  if (sign == std::string::npos || statement[sign + 1] == '=') return "";
  const std::string name = trim(statement.substr(0, sign));
  const bool is_name = std::ranges::all_of(name, is_name_character) && name.find_first_of("0123456789") != 0;
  return is_name ? name : "";
}

// The formula with round brackets for square ones, and rename(word) for each word or run of digits.
template <class Rename>
std::string with_words(const std::string& formula, Rename rename) {
  std::string result;
  for (auto at = formula.begin(); at != formula.end();) {
    const auto end = std::find_if_not(at, formula.end(), is_name_character);
    if (end != at) {
      result += rename(std::string(at, end));
      at = end;
    } else {
      result += *at == '[' ? '(' : *at == ']' ? ')' : *at;
      ++at;
    }
  }
  return result;
}

}  // namespace

bool FormulaFile::looks_like(std::string_view text) {
  bool found = false;
  for_each_statement(text,
                     [&](const std::string& statement, int) {  // A spreadsheet may start a table with sep=;
                       const std::string name = defined_name(statement);
                       found |= !name.empty() && (name != "sep" || statement.size() > 5);
                     });
  return found && text.find('\0') == std::string_view::npos;
}

FormulaFile::FormulaFile(std::string_view text, const std::vector<Definition>& known,
                         const std::set<std::string>& given)
    : definitions_(known) {
  for_each_statement(text, [&](const std::string& statement, int line) {
    if (const std::string name = defined_name(statement); !name.empty()) {
      if (name.size() == 1 && std::string_view("xyzt").find(name) != std::string_view::npos)
        fail("line ", line, ": ", name, " is a coordinate; choose another name");
      if (definitions_.size() >= known.size() + max_definitions)
        fail("it has over ", max_definitions, " definitions; import an array instead");
      definitions_.push_back({name, statement.substr(statement.find('=') + 1), line});
    } else if (definitions_.size() > known.size()) {
      definitions_.back().formula += " " + statement;
    }
  });
  std::erase_if(definitions_, [&](const Definition& definition) { return given.contains(definition.name); });

  // GPUE knows no pi or r, so its files define them. Here those names are taken, and get an underscore.
  std::set<std::string> renamed;
  for (Definition& definition : definitions_) {
    definition.formula = trim(with_words(definition.formula, [&](const std::string& word) {
      return renamed.contains(word) ? word + "_" : word;
    }));
    if (!Scope::is_reserved(definition.name)) continue;
    renamed.insert(definition.name);
    definition.name += '_';
  }
}

std::vector<FormulaFile::Definition> FormulaFile::leading_to(const std::string& name) const {
  std::vector<Definition> needed;
  std::set<std::string> wanted{name};
  for (std::size_t i = definitions_.size(); i-- > 0;) {
    const Definition& definition = definitions_[i];
    if (wanted.erase(definition.name) == 0) continue;
    needed.push_back(definition);
    with_words(definition.formula, [&](const std::string& word) { return *wanted.insert(word).first; });
  }
  std::ranges::reverse(needed);
  return needed;
}

}  // namespace coldfield::expr
